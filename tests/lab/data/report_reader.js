// Appended to a report, this uses the stops over time as a reader would. It then replaces the page
// with what it saw, a line for each step.
'use strict';

{
  const find = (/** @type {string} */ id) =>
      /** @type {HTMLElement} */ (document.getElementById(id));
  const canvas = /** @type {HTMLCanvasElement} */ (find('stop-canvas'));
  const runs = /** @type {HTMLSelectElement} */ (find('stop-run'));
  /** @type {string[]} */
  const seen = [];
  window.onerror = (message) => void seen.push(`error: ${message}`);

  const look = (/** @type {string} */ step) =>
      seen.push(`${step}: ${find('stop-details').innerText} ${find('stop-note').innerText}`.replace(
          /\s+/g, ' '));

  /** @type {(type: string, across: number) => void} */
  const mouse = (type, across) => {
    const box = canvas.getBoundingClientRect();
    const clientX = box.left + across * box.width;
    canvas.dispatchEvent(new MouseEvent(type, {clientX, clientY: box.bottom - 60, bubbles: true}));
  };

  look('opened');
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const pixels = new Uint32Array(pen.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
  const LATE_COLOUR = 0xff009fe6;
  seen.push(`painted: ${pixels.includes(LATE_COLOUR)}`);
  const bars =
      Array.from(document.querySelectorAll('.lane span'), (bar) => bar.getAttribute('title'));
  seen.push(`bars: ${bars.join(', ')}`);

  find('stop-next').click();
  look('next');
  mouse('mousedown', 0);
  mouse('mouseup', 0);
  look('clicked');
  canvas.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight'}));
  look('arrow');
  mouse('mousedown', 0.75);
  mouse('mouseup', 1);
  look('zoomed');
  find('stop-all').click();
  find('stop-longest').click();
  look('longest');
  runs.selectedIndex = 0;
  runs.dispatchEvent(new Event('change'));
  look('first run');
  seen.push(`markup from data: ${document.querySelectorAll('i').length}`);
  document.documentElement.replaceChildren(`\n${seen.join('\n')}\n`);
}

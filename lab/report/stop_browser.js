// The part of a report that shows a run's stops over time, and the details of the one chosen.
// stop_data.cc writes the data, and page.cc the elements that this fills. The data holds users'
// text, which reaches the page only as text nodes.
'use strict';

/**
 * Times are in nanoseconds. A `TextId` is an index into `Data.texts`.
 * @typedef {number} TextId
 * @typedef {[until: number, doing: number]} Span
 * @typedef {[name: TextId, remark: TextId, spans: Span[]]} Lane
 * @typedef {[time: number, place: TextId, source: TextId]} Wait
 * @typedef {[place: TextId, source: TextId]} Frame
 * @typedef {[number: number, at: number, ttsp: number, stopped: number, pause: number,
 *     lateness: number, kind: TextId, cause: TextId, lanes: Lane[], waits: Wait[],
 *     stack: number]} PackedStop
 * @typedef {{label: string, oversubscribed: boolean, wall: number, count: number, stride: number,
 *     stops: PackedStop[]}} Run
 * @typedef {{doings: [name: string, colour: string][], texts: string[], stacks: Frame[][],
 *     runs: Run[]}} Data
 * @typedef {ReturnType<typeof unpack>} Stop
 */

// Indexed by a stop's `lateness`.
const LATENESS = [
  {name: 'prompt', colour: '#0072b2', size: 3},
  {name: 'late', colour: '#e69f00', size: 5},
  {name: 'given up', colour: '#882255', size: 7},
];
const GIVEN_UP = 2;
const MARGIN = {
  left: 84,
  top: 12,
  right: 30,
  bottom: 46
};
const SHORTEST_DRAG = 8;

/** @param {PackedStop} packed */
function unpack([number, at, ttsp, stopped, pause, lateness, kind, cause, lanes, waits, stack]) {
  return {number, at, ttsp, stopped, pause, lateness, kind, cause, lanes, waits, stack};
}

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no element ${id}`);
  return found;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node|string)} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {number} ns
 * @param {number} digits
 */
function formatTime(ns, digits = 3) {
  const units = ['ns', 'µs', 'ms', 's'];
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.abs(ns)) / 3)));
  return `${Number((ns / 1000 ** power).toPrecision(digits))} ${units[power]}`;
}

/**
 * @param {string} name
 * @param {string} colour
 */
function legendEntry(name, colour) {
  const patch = make('span', 'patch');
  patch.style.background = colour;
  return make('span', 'entry', patch, name);
}

/**
 * @param {string} title
 * @param {string[][]} rows  The last cell of each is a line of source.
 */
function sourceTable(title, rows) {
  if (rows.length === 0) return [];
  const lines = rows.map((cells) => {
    const described = cells.slice(0, -1).map((cell) => make('td', '', cell));
    return make('tr', '', ...described, make('td', '', make('code', '', ...cells.slice(-1))));
  });
  return [
    make('h4', '', title), make('div', 'scroll', make('table', '', make('tbody', '', ...lines)))
  ];
}

/**
 * @param {Data} data
 * @param {Stop} stop
 */
function lanesOf(data, stop) {
  const seen = new Set(stop.lanes.flatMap(([, , spans]) => spans.map(([, doing]) => doing)));
  const legend = data.doings.filter((_, doing) => seen.has(doing));
  const cells = stop.lanes.flatMap(([name, remark, spans]) => {
    const bars = spans.map(([until, doing], index) => {
      const length = until - (index === 0 ? 0 : spans[index - 1][0]);
      const bar = make('span', '');
      bar.style.width = `${100 * length / stop.pause}%`;
      bar.style.background = data.doings[doing][1];
      bar.title = `${data.doings[doing][0]} for ${formatTime(length)}`;
      return bar;
    });
    return [
      make('span', '', data.texts[name]),
      make('span', 'lane', ...bars),
      make('small', '', data.texts[remark]),
    ];
  });
  if (cells.length === 0) return [];
  const ends = [make('span', '', 'request'), make('span', '', formatTime(stop.pause))];
  return [
    make('div', 'lead', ...legend.map(([name, colour]) => legendEntry(name, colour))),
    make('div', 'lanes', ...cells, make('span', ''), make('small', 'ends', ...ends)),
  ];
}

/**
 * @param {Data} data
 * @param {Run} run
 * @param {Stop} stop
 */
function detailsOf(data, run, stop) {
  const text = (/** @type {TextId} */ id) => data.texts[id];
  const times = stop.lateness === GIVEN_UP ?
      `It was given up after ${formatTime(stop.ttsp)}.` :
      `It waited ${formatTime(stop.ttsp)} for safepoints, and the world then stood still for ` +
          `${formatTime(stop.stopped)}, in a pause of ${formatTime(stop.pause)}.`;
  const waits = stop.waits.map(([time, ...texts]) => [formatTime(time), ...texts.map(text)]);
  const frames = data.stacks[stop.stack].map((frame) => frame.map(text));
  return [
    make('h3', '', `Stop ${stop.number} of ${run.count}`),
    make('p', '', `A ${text(stop.kind)} at ${formatTime(stop.at, 6)}. ${times}`),
    make('p', '', text(stop.cause)),
    ...lanesOf(data, stop),
    ...sourceTable('Where it waited', waits),
    ...sourceTable('The holdout\'s stack, innermost first', frames),
  ];
}

// A point for each stop: the time of its request across, and its length upwards by decades.
class Scatter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Stop[]} stops
   * @param {'pause'|'ttsp'} measure
   * @param {[from: number, to: number]} range
   */
  constructor(canvas, stops, measure, range) {
    this.canvas = canvas;
    this.measure = measure;
    this.range = range;
    this.stops = stops.filter((stop) => stop.at >= range[0] && stop.at <= range[1]);
    this.right = canvas.clientWidth - MARGIN.right;
    this.bottom = canvas.clientHeight - MARGIN.bottom;
    const powers = stops.map((stop) => Math.log10(Math.max(stop[measure], 1)));
    this.lowestPower = Math.floor(powers.reduce((a, b) => Math.min(a, b)) - 0.05);
    this.highestPower = Math.ceil(powers.reduce((a, b) => Math.max(a, b)) + 0.05);
  }

  /** @param {number} at */
  x(at) {
    const [from, to] = this.range;
    return MARGIN.left + (this.right - MARGIN.left) * (at - from) / (to - from);
  }

  /** @param {number} x */
  timeAt(x) {
    const [from, to] = this.range;
    return from +
        (to - from) * Math.max(0, Math.min(1, (x - MARGIN.left) / (this.right - MARGIN.left)));
  }

  /** @param {number} ns */
  y(ns) {
    const decades = Math.log10(Math.max(ns, 1)) - this.lowestPower;
    return this.bottom -
        (this.bottom - MARGIN.top) * decades / (this.highestPower - this.lowestPower);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  nearest(x, y) {
    const distance = (/** @type {Stop} */ stop) =>
        Math.hypot(this.x(stop.at) - x, this.y(stop[this.measure]) - y);
    return this.stops.reduce((best, stop) => distance(stop) < distance(best) ? stop : best);
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawAxes(pen) {
    /** @type {(label: string, x: number, y: number, align: CanvasTextAlign) => void} */
    const write = (label, x, y, align) => {
      pen.fillStyle = '#222';
      pen.textAlign = align;
      pen.fillText(label, x, y);
    };
    pen.font = '13px Arial, sans-serif';
    pen.textBaseline = 'middle';
    for (let power = this.lowestPower; power <= this.highestPower; ++power) {
      const y = Math.round(this.y(10 ** power));
      pen.fillStyle = '#e4e4e4';
      pen.fillRect(MARGIN.left, y, this.right - MARGIN.left, 1);
      if (power >= 0) write(formatTime(10 ** power), MARGIN.left - 8, y, 'right');
    }
    const [from, to] = this.range;
    const least = 110 * (to - from) / Math.max(this.right - MARGIN.left, 110);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((multiple) => multiple * decade >= least) || 10);
    for (let index = 0; index * step <= to - from; ++index) {
      const at = (Math.ceil(from / step) + index) * step;
      if (at > to) break;
      pen.fillStyle = '#e4e4e4';
      pen.fillRect(Math.round(this.x(at)), MARGIN.top, 1, this.bottom - MARGIN.top);
      write(at === 0 ? '0' : formatTime(at, 10), this.x(at), this.bottom + 14, 'center');
    }
    write('time since measuring began', (MARGIN.left + this.right) / 2, this.bottom + 35, 'center');
    pen.save();
    pen.rotate(-Math.PI / 2);
    write(this.measure === 'ttsp' ? 'time-to-safepoint' : 'pause', -this.bottom / 2, 10, 'center');
    pen.restore();
  }

  /** @param {Stop} chosen */
  draw(chosen) {
    const pen = this.canvas.getContext('2d');
    if (pen === null) return;
    this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
    this.canvas.height = this.canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.drawAxes(pen);
    for (const stop of this.stops) {
      const {colour, size} = LATENESS[stop.lateness];
      pen.fillStyle = colour;
      pen.fillRect(this.x(stop.at) - size / 2, this.y(stop[this.measure]) - size / 2, size, size);
    }
    if (!this.stops.includes(chosen)) return;
    pen.lineWidth = 2;
    pen.strokeRect(this.x(chosen.at) - 7, this.y(chosen[this.measure]) - 7, 14, 14);
  }
}

/** @param {Stop[]} stops */
function longestOf(stops) {
  return stops.reduce((longest, stop) => stop.pause > longest.pause ? stop : longest);
}

/** @param {Run} run */
function noteOn(run) {
  const kept = run.stride === 1 ?
      `All ${run.count} stops of this run are shown.` :
      `${run.stops.length} of this run's ${run.count} stops are shown: of every ${run.stride} in ` +
          'a row, the first and the one with the longest pause.';
  return run.oversubscribed ? `${kept} It was oversubscribed: it had too few CPUs.` : kept;
}

class StopBrowser {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.runMenu = byId('stop-run', HTMLSelectElement);
    this.measureMenu = byId('stop-measure', HTMLSelectElement);
    this.canvas = byId('stop-canvas', HTMLCanvasElement);
    this.stopsByRun = data.runs.map((run) => run.stops.map(unpack));
    const longest = this.stopsByRun.map(longestOf);
    this.chosen = longestOf(longest);
    /** @type {?[number, number]} */
    this.zoom = null;

    data.runs.forEach(
        (run, index) => this.runMenu.add(
            new Option(`${run.label}: longest ${formatTime(longest[index].pause)}`)));
    this.runMenu.selectedIndex = longest.indexOf(this.chosen);
    byId('stop-legend', HTMLElement)
        .append(...LATENESS.map(({name, colour}) => legendEntry(name, colour)));
    this.listenToControls();
    this.listenToPointer();
    this.choose(this.chosen);
  }

  get run() {
    return this.data.runs[this.runMenu.selectedIndex];
  }

  get stops() {
    return this.stopsByRun[this.runMenu.selectedIndex];
  }

  scatter() {
    const end = this.stops.reduce((latest, stop) => Math.max(latest, stop.at), this.run.wall);
    const start = this.stops.reduce((earliest, stop) => Math.min(earliest, stop.at), 0);
    const measure = this.measureMenu.value === 'ttsp' ? 'ttsp' : 'pause';
    return new Scatter(this.canvas, this.stops, measure, this.zoom || [start, Math.max(end, 1)]);
  }

  /** @param {Stop} stop */
  choose(stop) {
    this.chosen = stop;
    if (this.zoom && (stop.at < this.zoom[0] || stop.at > this.zoom[1])) this.zoom = null;
    this.scatter().draw(stop);
    byId('stop-all', HTMLButtonElement).disabled = this.zoom === null;
    byId('stop-note', HTMLElement).textContent = noteOn(this.run);
    byId('stop-details', HTMLElement).replaceChildren(...detailsOf(this.data, this.run, stop));
  }

  /** @param {number} step */
  move(step) {
    this.choose(this.stops[this.stops.indexOf(this.chosen) + step] || this.chosen);
  }

  /** @param {?[number, number]} range */
  zoomTo(range) {
    const earlier = this.zoom;
    this.zoom = range;
    const visible = this.scatter().stops;
    if (visible.length === 0) {
      this.zoom = earlier;
    } else {
      this.choose(visible.includes(this.chosen) ? this.chosen : longestOf(visible));
    }
  }

  listenToControls() {
    this.runMenu.onchange = () => {
      this.zoom = null;
      this.choose(longestOf(this.stops));
    };
    this.measureMenu.onchange = () => this.choose(this.chosen);
    window.onresize = () => this.choose(this.chosen);
    byId('stop-previous', HTMLButtonElement).onclick = () => this.move(-1);
    byId('stop-next', HTMLButtonElement).onclick = () => this.move(1);
    byId('stop-longest', HTMLButtonElement).onclick = () =>
        this.choose(longestOf(this.scatter().stops));
    byId('stop-all', HTMLButtonElement).onclick = () => this.zoomTo(null);
    this.canvas.onkeydown = (event) => {
      if (event.key !== 'ArrowLeft' && event.key !== 'ArrowRight') return;
      event.preventDefault();
      this.move(event.key === 'ArrowLeft' ? -1 : 1);
    };
  }

  // A click chooses the nearest stop, and a drag zooms in.
  listenToPointer() {
    const position = (/** @type {MouseEvent} */ event) => {
      const box = this.canvas.getBoundingClientRect();
      return [event.clientX - box.left, event.clientY - box.top];
    };
    this.canvas.onmousedown = (press) => {
      if (press.button !== 0) return;
      const [pressedX] = position(press);
      const release = (/** @type {MouseEvent} */ event) => {
        const [x, y] = position(event);
        const scatter = this.scatter();
        const from = scatter.timeAt(Math.min(x, pressedX));
        const to = scatter.timeAt(Math.max(x, pressedX));
        if (Math.abs(x - pressedX) < SHORTEST_DRAG) {
          this.choose(scatter.nearest(x, y));
        } else if (to - from >= 10) {
          this.zoomTo([from, to]);
        }
      };
      window.addEventListener('mouseup', release, {once: true});
    };
  }
}

byId('stop-browser', HTMLElement).hidden = false;
new StopBrowser(JSON.parse(byId('stop-data', HTMLScriptElement).text));

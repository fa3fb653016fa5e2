// The files that go into every page. The build copies them into the command.
#pragma once

namespace stw::lab {

extern const char* const kPageStyle;          // page.css
extern const char* const kStopBrowserScript;  // stop_browser.js

}  // namespace stw::lab

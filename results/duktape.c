/* Runs a script under Duktape, a JavaScript interpreter. The script sorts, matches, parses JSON and
   makes garbage, and then spends a while in one loop of plain arithmetic. */
#include <duktape.h>
#include <stdio.h>

static const char script[] =
    "var total = 0;"
    "for (var round = 0; round < 40; round++) {"
    "  var rows = [];"
    "  for (var i = 0; i < 2000; i++) rows.push({key: i * 7919 % 2003, name: 'row ' + i});"
    "  rows.sort(function (a, b) { return a.key - b.key; });"
    "  var text = JSON.stringify(rows);"
    "  total += JSON.parse(text).length + text.match(/row \\d+5/g).length;"
    "  for (var j = 0; j < 100000; j++) total = (total + j * j) % 1000003;"
    "}"
    "total";

int main(void) {
  duk_context* const context = duk_create_heap_default();
  const int failed = duk_peval_string(context, script);
  puts(duk_safe_to_string(context, -1));
  duk_destroy_heap(context);
  return failed;
}

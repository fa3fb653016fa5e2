// Without -fPIC, a program gets copies of the library variables that it names, and the libraries
// must then use those. The version script, which hides all else, must leave them visible.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

TEST(Linking, AProgramSharesEnvironWithLibc) {
  char setting[] = "STWLAB_COPIED=yes";
  char* replacement[] = {setting, nullptr};
  char** const original = std::exchange(environ, replacement);
  const char* seen = std::getenv("STWLAB_COPIED");
  environ = original;
  EXPECT_STREQ(seen, "yes");
}

TEST(Linking, AProgramSharesStdoutWithLibc) {
  char written[8] = {};
  std::FILE* const original = std::exchange(stdout, fmemopen(written, sizeof written, "w"));
  std::puts("here");
  std::fclose(std::exchange(stdout, original));
  EXPECT_STREQ(written, "here\n");
}

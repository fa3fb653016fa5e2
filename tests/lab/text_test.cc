#include <gtest/gtest.h>

#include "lab/output/exports.h"
#include "lab/output/hgrm.h"
#include "lab/output/summary.h"
#include "lab/plan/compile.h"

namespace stw::lab {
namespace {

TEST(Units, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(parse_duration({"250us", ""}), 250'000);
  EXPECT_EQ(parse_duration({"250\u00B5s", ""}), 250'000);
  EXPECT_EQ(parse_duration({" 1.5 s", ""}), 1'500'000'000);
  EXPECT_EQ(parse_duration({"2m", ""}), 120'000'000'000);
  EXPECT_EQ(parse_size({"64MiB", ""}), 64 << 20);
  EXPECT_EQ(parse_size({"1.5GB", ""}), 1'500'000'000);
  for (const char* bad : {"", "5", "ms", "5 mss", "nans", "infs", "1e300s", "1.2.3s", "5MiB"}) {
    EXPECT_THROW(parse_duration({bad, ""}), BadInput) << bad;
  }
  for (const char* bad : {"1.5", "10k", "000", "99999999999999999999"}) {
    EXPECT_THROW(parse_integer({bad, ""}), BadInput) << bad;
  }
}

TEST(Units, ArePrintedToTwoOrThreeDigits) {
  EXPECT_EQ(format_duration(320), "320ns");
  EXPECT_EQ(format_duration(2'460'000), "2.5ms");
  EXPECT_EQ(format_duration(9'990), "10us");
  EXPECT_EQ(format_duration(999'900), "1.0ms");
  EXPECT_EQ(format_estimate({1e9, true}), "> 1s");
  EXPECT_EQ(format_estimate({2e8, true}), "> 200ms");
  EXPECT_EQ(format_size(3 << 19), "1.5MiB");
}

TEST(Flags, AreSplitAsAShellWouldAndNeverExpanded) {
  EXPECT_EQ(split_flags(R"( -I"my dir"  -DA='"b"' c\ d $HOME `id` *)"),
            (Strings{"-Imy dir", "-DA=\"b\"", "c d", "$HOME", "`id`", "*"}));
  EXPECT_THROW(split_flags("'open"), BadInput);
}

TEST(UsersText, StaysTextInEveryFormat) {
  EXPECT_EQ(csv_text("plain"), "plain");
  EXPECT_EQ(csv_text("=1+1"), "'=1+1");
  EXPECT_EQ(csv_text("@a,\"b\""), "\"'@a,\"\"b\"\"\"");
  EXPECT_EQ(escape_html("<a href='x'>&\""), "&lt;a href=&#39;x&#39;&gt;&amp;&quot;");
  EXPECT_EQ(escape_markdown("a|`b`"), "a\\|\\`b\\`");
  EXPECT_EQ(printable("a\033[2J\n"), "a [2J ");
  EXPECT_EQ(json_string("a\"\\\n\xC3\xA9\xC3"), "\"a\\\"\\\\\\n\u00E9\uFFFD\"");
  EXPECT_EQ(shorten("\u00E9\u00E9\u00E9\u00E9", 3), "\u00E9\u00E9…");

  std::set<std::string> taken;
  EXPECT_EQ(file_name("../a b=`c`", taken), "a-b-c");
  EXPECT_NE(file_name("a/b/c", taken), "a-b-c");
}

TEST(Hgrm, HasHdrHistogramsLayout) {
  Distribution samples;
  for (int us = 1; us <= 10; ++us) samples.add(us * 1000);
  const Strings lines = split(trim(hgrm_text(samples)), '\n');
  EXPECT_EQ(lines[0], "Value     Percentile TotalCount 1/(1-Percentile)");
  EXPECT_EQ(lines[2], "       1.000 0.000000000000          1           1.00");
  EXPECT_EQ(lines[7], "       5.000 0.500000000000          5           2.00");
  EXPECT_EQ(lines[lines.size() - 3], "      10.000 1.000000000000         10");
  EXPECT_EQ(lines[lines.size() - 2], "#[Mean    =        5.500, StdDeviation   =        2.872]");
}

}  // namespace
}  // namespace stw::lab

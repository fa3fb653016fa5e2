#include "tests/lab/command.h"

namespace stw::lab {
namespace {

class Check : public CommandTest {
 protected:
  // The tests share a cache, so that each load is compiled once.
  Answer check(const std::string& arguments) const {
    return shell("STWLAB_CACHE='" STWLAB_SHARED_CACHE "' stwlab check " + arguments);
  }

  static Strings failed(const Answer& answer) {
    constexpr std::string_view kGrade = "  FAILED ";
    Strings descriptions;
    for (const std::string& line : split(answer.out, '\n')) {
      if (line.starts_with(kGrade)) descriptions.emplace_back(trim(line.substr(kGrade.size())));
    }
    return descriptions;
  }

  // What fails once the faulty collector adds the root blocks in place of the class `forgotten`.
  Strings failed_without(const std::string& forgotten) const {
    succeed("sed s/" + forgotten + "/kRootBlocks/ \"$DATA/../../gc/data/forgetful.cc\" >mine.cc");
    const Answer answer = check("mine.cc");
    EXPECT_EQ(answer.status, 1) << answer.err;
    return failed(answer);
  }
};

TEST_F(Check, PassesTheExamplePolicies) {
  const Answer answer = check("\"$DATA\"/../../../examples/policy/*.cc");
  EXPECT_EQ(answer.status, 0) << answer.out << answer.err;
  EXPECT_TRUE(mentions(answer.out, "ok       Reach: stops a loop that makes no call"));
}

TEST_F(Check, PassesTheExampleCollectors) {
  const Answer answer = check("\"$DATA\"/../../../examples/collector/*.cc");
  EXPECT_EQ(answer.status, 0) << answer.out << answer.err;
  EXPECT_TRUE(mentions(answer.out, "ok       Roots: the registers"));
  EXPECT_FALSE(mentions(answer.out, "skipped  "));
}

TEST_F(Check, TakesABuiltInNameAndSkipsWhatItDoesNotClaim) {
  const Answer answer = check("none");
  EXPECT_EQ(answer.status, 0) << answer.out << answer.err;
  EXPECT_TRUE(mentions(answer.out, "calls a function (the policy's reach is runtime-calls)"));
  EXPECT_TRUE(mentions(answer.out, "reclaimed (the collector says that it frees nothing)"));
  refuse("stwlab check nonesuch", {"unknown policy or collector 'nonesuch'", "adaptive", "boehm"});
}

TEST_F(Check, FailsACollectorThatForgetsTheRootBlocks) {
  const Answer answer = check("\"$DATA/../../gc/data/forgetful.cc\"");
  EXPECT_EQ(answer.status, 1) << answer.err;
  EXPECT_EQ(failed(answer), (Strings{"Roots: the closures of goroutines that have not started",
                                     "Roots: values in channels", "Roots: stw::gc::Root"}));
  EXPECT_TRUE(mentions(answer.out, "a live object was freed"));
}

TEST_F(Check, FailsACollectorThatForgetsGlobals) {
  EXPECT_EQ(failed_without("kGlobals"),
            (Strings{"Roots: the stack of a plain thread", "Roots: globals",
                     "Roots: containers, and other memory from malloc"}));
}

// The stack of a goroutine in stw::blocking is found with the globals too, and so is not lost.
TEST_F(Check, FailsACollectorThatForgetsGoroutines) {
  const std::string found = join(failed_without("kGoroutines"), "\n");
  for (const char* check : {"goroutine that collects", "parked goroutine", "registers", "red zone",
                            "closures", "a pointer into an object"}) {
    EXPECT_TRUE(mentions(found, check));
  }
  EXPECT_FALSE(mentions(found, "globals"));
}

TEST_F(Check, FailsACollectorThatIgnoresTheBarrierOrTheHeapsGrowth) {
  succeed(R"sh(examples=$DATA/../../../examples/collector
      sed 's/^ private:/void shade(int, const void*) override {}\n&/' "$examples/incremental.cc" >a.cc
      sed 's/finish_sweeping();/if (reason == StopReason::kHeap) return {};\n&/' \
        "$examples/serial.cc" >b.cc)sh");
  EXPECT_EQ(failed(check("a.cc b.cc")),
            (Strings{"Heap: pointers that move during a collection are kept",
                     "Heap: garbage of every size is reclaimed"}));
}

TEST_F(Check, FailsAPolicyThatClaimsTooMuch) {
  const Answer answer = check("\"$DATA/boastful.cc\"");
  EXPECT_EQ(answer.status, 1) << answer.err;
  EXPECT_EQ(failed(answer), (Strings{"Reach: stops a loop that makes no call",
                                     "Roots: the registers of a stopped loop"}));
  EXPECT_TRUE(mentions(answer.out, "timed out, held up by mutator"));
}

}  // namespace
}  // namespace stw::lab

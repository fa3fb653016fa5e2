// A workload that ends in whichever way its parameter asks for.
#include <stwlab/workload.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

void moods(stw::Workload& w) {
  const auto mood = w.get<std::string>("mood");
  std::puts("chatter");
  w.metric("sum", w.get<int>("count") + w.get<double>("ratio") + w.get<bool>("flag"));
  if (mood == "fail") w.fail("it went wrong");
  if (mood == "throw") throw std::runtime_error("thrown");
  if (mood == "typo") w.get<int>("cuont");
  if (mood == "crash") std::abort();
  if (mood == "exit") _exit(0);
  w.on_finish([&w, mood] {
    w.metric("finished", 1);
    if (mood == "late") w.fail("it ended badly");
    while (mood == "hang") pause();
  });
}

STW_WORKLOAD(moods, "Ends as it is told")
    .param("mood", "fine", "How to end")
    .param("count", 1, "A whole number", 0, 10)
    .param("ratio", 0.5, "A real number")
    .param("flag", false, "A switch")
    .stops(0);

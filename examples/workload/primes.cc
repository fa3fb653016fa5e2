// A workload of one's own:  stwlab run primes.cc --set limit=1000,100000
//
// The search makes no call, so it holds up every stop under a policy that needs one.

#include <stwlab/stwlab.h>

#include <atomic>

std::atomic<long> primes_found;

void primes(stw::Workload& w) {
  const long limit = w.get<long>("limit");
  stw::go("searcher", [limit] {
    for (long n = 2;; n = n < limit ? n + 1 : 2) {
      long divisor = 2;
      while (divisor * divisor <= n && n % divisor != 0) ++divisor;
      if (divisor * divisor > n) ++primes_found;
    }
  });
  w.on_finish([&w] { w.metric("primes_found", static_cast<double>(primes_found)); });
}
STW_WORKLOAD(primes, "Looks for primes by trial division")
    .param("limit", 100000, "Where to start again");

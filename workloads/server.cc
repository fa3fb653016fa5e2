#include <stwlab/stwlab.h>

#include <array>
#include <cmath>

#include "latency.h"
#include "open_loop.h"
#include "pace.h"
#include "tree.h"

namespace {

using workloads::Node;
using workloads::OpenLoopClient;

constexpr long kNodesPerRequest = 511;     // 16 KiB
constexpr std::size_t kKeptRequests = 16;  // by each connection: 4 MiB is live in all

void serve(stw::Workload& w, const stw::net::Socket& connection) {
  std::array<Node*, kKeptRequests> kept{};
  char request = 0;
  for (std::size_t i = 0; connection.read(&request, 1) == 1; ++i) {
    Node*& oldest = kept[i % kKeptRequests];
    if (oldest != nullptr && !is_intact(oldest, kNodesPerRequest)) w.fail("a session lost a node");
    oldest = workloads::build_tree(kNodesPerRequest);
    connection.write(&request, 1);
  }
}

[[gnu::noipa]] void batch_job(long rounds) {
  volatile unsigned long x = 3;
  for (long i = 0; i < rounds * 500; ++i) x = x * x + 1;
}

void server(stw::Workload& w) {
  const double rate = w.get<double>("rate");
  const long requests = std::lround(std::ceil(rate * w.get<double>("seconds")));
  const stw::net::Socket listener = stw::net::listen();
  // Never destroyed: after a failed run its thread is still going.
  auto* client = new OpenLoopClient(listener.port(), rate, requests);
  for (long i = 0; i < OpenLoopClient::kConnections; ++i) {
    stw::go("handler", [&w, connection = listener.accept()] { serve(w, connection); });
  }
  if (w.get<bool>("holdout")) {
    const workloads::Milliseconds length(w.get<double>("holdout_ms"));
    stw::go("holdout", [client, rounds = workloads::rounds_for(length, batch_job)] {
      for (; !client->finished(); stw::yield()) batch_job(rounds);
    });
  }
  w.on_finish([&w, client] {
    const auto latencies = client->stop();
    w.metric("requests", static_cast<double>(latencies.size()));
    w.metric("unanswered", static_cast<double>(latencies.size() - client->answered()));
    workloads::report_latencies(w, "latency", latencies);
  });
  client->start();
}

}  // namespace

STW_WORKLOAD(server, "Allocating handlers on loopback sockets, under open-loop load from outside")
    .param("rate", 5000.0, "Requests a second", 1, 1e5)
    .param("seconds", 2.0, "How long the load lasts", 0.001, 3600)
    .param("holdout", false, "Run a batch job with call-free stretches beside the handlers")
    .param("holdout_ms", 50.0, "Milliseconds in each of those stretches", 0.001, 3.6e6)
    .stops(0);

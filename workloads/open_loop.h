// A client that sends requests on a fixed schedule, whether or not the earlier ones were answered.
//
// It is a plain thread outside the runtime, and no stop holds it up.
// A request and its reply are one byte each. Request i travels on connection i % kConnections,
// whose replies come back in order.
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stwlab/stwlab.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <span>
#include <system_error>
#include <thread>
#include <vector>

#include "pace.h"

namespace workloads {

class OpenLoopClient {
 public:
  static constexpr long kConnections = 16;

  OpenLoopClient(std::uint16_t port, double rate, long requests)
      : interval_(1 / rate), requests_(requests), latencies_(requests, kUnanswered) {
    for (pollfd& connection : connections_) connection = {connect_to(port), POLLIN, 0};
  }

  void start() {
    thread_ = std::thread([this] {
      stw::run_through_stops();
      run();
    });
  }

  bool finished() const { return finished_; }
  long answered() const { return answered_; }

  // The time from when each request was due. One that has no reply yet counts its wait so far.
  std::span<Clock::duration> stop() {
    const auto now = Clock::now();
    cancelled_ = true;
    thread_.join();
    long count = 0;
    for (; count < requests_ && due(count) <= now; ++count) {
      if (latencies_[count] == kUnanswered) latencies_[count] = now - due(count);
    }
    return std::span(latencies_).first(count);
  }

 private:
  static constexpr Clock::duration kUnanswered{-1};
  static constexpr std::chrono::nanoseconds kLongestWait = std::chrono::milliseconds(1);

  static int connect_to(std::uint16_t port) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const int on = 1;
    const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0 || setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        connect(descriptor, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
      throw std::system_error(errno, std::generic_category(), "the client cannot connect");
    }
    return descriptor;
  }

  Clock::time_point due(long request) const {
    return start_ + std::chrono::duration_cast<Clock::duration>(interval_ * request);
  }

  STW_UNCHECKED void run() {
    prctl(PR_SET_TIMERSLACK, 1);  // The default slack would send each request 50 us late.
    start_ = Clock::now();
    while (answered_ < requests_ && !cancelled_) {
      const timespec wait{.tv_sec = 0, .tv_nsec = send_due_requests().count()};
      if (ppoll(connections_.data(), kConnections, &wait, nullptr) > 0) receive_replies();
    }
    for (const pollfd& connection : connections_) shutdown(connection.fd, SHUT_WR);
    finished_ = true;
  }

  // Returns how long to wait before the next try.
  STW_UNCHECKED std::chrono::nanoseconds send_due_requests() {
    for (; sent_ < requests_; ++sent_) {
      const auto early = due(sent_) - Clock::now();
      if (early.count() > 0) return std::min(early, kLongestWait);
      const int descriptor = connections_[sent_ % kConnections].fd;
      if (send(descriptor, "?", 1, MSG_DONTWAIT | MSG_NOSIGNAL) != 1) break;
    }
    return kLongestWait;
  }

  STW_UNCHECKED void receive_replies() {
    for (long i = 0; i < kConnections; ++i) {
      if (connections_[i].revents == 0) continue;
      std::array<char, 4096> replies;
      auto count = recv(connections_[i].fd, replies.data(), replies.size(), MSG_DONTWAIT);
      for (const auto now = Clock::now(); count > 0; --count, ++answered_) {
        const long request = replies_seen_[i]++ * kConnections + i;
        latencies_[request] = now - due(request);
      }
    }
  }

  const std::chrono::duration<double> interval_;
  const long requests_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> finished_ = false;
  std::thread thread_;

  // The client thread's own, until it is joined.
  Clock::time_point start_;
  std::array<pollfd, kConnections> connections_{};
  std::array<long, kConnections> replies_seen_{};
  std::vector<Clock::duration> latencies_;
  long sent_ = 0;
  long answered_ = 0;
};

}  // namespace workloads

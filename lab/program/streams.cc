#include "lab/program/streams.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <future>

namespace stw::lab {
namespace {

[[noreturn]] void fail() {
  throw std::system_error(errno, std::generic_category(),
                          "cannot keep the program's input for its next run");
}

struct Pipe {
  File reader;
  File writer;

  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail();
    reader.reset(fdopen(ends[0], "r"));
    writer.reset(fdopen(ends[1], "w"));
  }
};

// Returns false if `run_is_over` is closed first.
bool wait_until_ready(int descriptor, short event, int run_is_over) {
  std::array<pollfd, 2> events{{{descriptor, event, 0}, {run_is_over, POLLIN, 0}}};
  while (poll(events.data(), events.size(), -1) < 0) {
    if (errno != EINTR) fail();
  }
  return events[1].revents == 0;
}

// Feeds `sink` from the spool, and then from our own input by way of the spool. It reads ahead only
// as far as the pipe holds, since an input that the program ignores may never end.
void replay(int spool, File sink, int run_is_over) {
  const int pipe = fileno(sink.get());
  fcntl(pipe, F_SETFL, O_NONBLOCK);
  std::array<char, 1 << 16> block;
  for (off_t sent = 0; wait_until_ready(pipe, POLLOUT, run_is_over);) {
    ssize_t size = pread(spool, block.data(), block.size(), sent);
    if (size == 0) {
      if (!wait_until_ready(STDIN_FILENO, POLLIN, run_is_over)) return;
      size = read(STDIN_FILENO, block.data(), block.size());
      if (size == 0) return;
      if (size > 0 && pwrite(spool, block.data(), size, sent) != size) fail();
    }
    if (size > 0) size = write(pipe, block.data(), size);
    if (size < 0 && errno != EAGAIN && errno != EINTR) fail();
    if (size > 0) sent += size;
  }
}

}  // namespace

ProgramStreams::ProgramStreams(int output, std::size_t runs)
    : output_(output),
      input_start_(lseek(STDIN_FILENO, 0, SEEK_CUR)),
      replays_(input_start_ < 0 && errno == ESPIPE && runs > 1 && isatty(STDIN_FILENO) == 0) {}

Exit ProgramStreams::run(Command command) {
  command.streams = {STDIN_FILENO, output_};
  if (replays_) return run_with_replay(std::move(command));
  if (input_start_ >= 0) lseek(STDIN_FILENO, input_start_, SEEK_SET);
  return run_process(command);
}

Exit ProgramStreams::run_with_replay(Command command) {
  if (!spool_) spool_.reset(std::tmpfile());
  if (!spool_) fail();
  const int spool = fileno(spool_.get());
  fcntl(spool, F_SETFD, FD_CLOEXEC);

  // The reading end stays open here, so that a program which closes its input causes no SIGPIPE.
  Pipe input;
  Pipe run_is_over;
  std::future<void> feeder = std::async(std::launch::async, replay, spool, std::move(input.writer),
                                        fileno(run_is_over.reader.get()));
  command.streams = {fileno(input.reader.get()), output_};
  Exit exit;
  {
    // It closes when the run ends, however that is, and so lets the feeder go.
    const File running = std::move(run_is_over.writer);
    exit = run_process(command);
  }
  feeder.get();
  return exit;
}

}  // namespace stw::lab

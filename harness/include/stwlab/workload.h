// Declaring a workload: a function that starts goroutines, and the parameters that it reads.
#pragma once

#include <stwlab/detail/attributes.h>
#include <stwlab/detail/root_block.h>

#include <atomic>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace stw {

// As a parameter's default: the number of Ps that the requester of forced stops does not hold.
inline constexpr struct OnePerFreeP {
} kOnePerFreeP;

namespace detail {
struct WorkloadState;
struct WorkloadInfo;
}  // namespace detail

// Counts the steps of one goroutine. Two that may run at once need a counter each.
class alignas(64) Progress {
 public:
  // A load and a store, with no call and no check.
  STW_INLINE void step() {
    __atomic_store_n(&steps_, __atomic_load_n(&steps_, __ATOMIC_RELAXED) + 1, __ATOMIC_RELAXED);
  }

 private:
  friend class Workload;
  std::uint64_t steps_ = 0;
};

// One run of a workload. It outlives the run, so goroutines may keep a reference to it.
class Workload {
 public:
  explicit Workload(detail::WorkloadState& state) : state_(state) {}
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  // Throws std::invalid_argument if `name` was not declared, or its value is no exact T.
  template <class T>
  T get(std::string_view name) const {
    if constexpr (std::is_same_v<T, bool>) {
      return get_bool(name);
    } else if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      return static_cast<T>(get_integer(name, Limits::min(), Limits::max()));
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(get_real(name));
    } else {
      return T(get_text(name));
    }
  }

  // Records a figure with the run; the last value under a name stays. Any thread may call it.
  void metric(std::string_view name, double value);

  // --cost compares a workload that counts by its steps in a given time, summed over its counters.
  // Each step should be the same work. This returns a new counter, which outlives the run.
  Progress& progress();
  // Makes a counter of a global that the workload increments anyway.
  void count_progress_in(const std::uint64_t* steps);
  void count_progress_in(const std::atomic<std::uint64_t>* steps);

  // Ends the run as failed.
  [[noreturn]] void fail(std::string_view message);

  // Calls `callback` after a run that has not failed, on a plain thread, with the goroutines
  // frozen wherever they were. It may read the heap and call get, metric and fail.
  template <class F>
  void on_finish(F&& callback) {
    using Callback = std::decay_t<F>;
    add_finisher([](void* boxed) { (*static_cast<Callback*>(boxed))(); },
                 detail::make_box<Callback>(std::forward<F>(callback)).release());
  }

 private:
  bool get_bool(std::string_view name) const;
  std::int64_t get_integer(std::string_view name, std::int64_t min, std::uint64_t max) const;
  double get_real(std::string_view name) const;
  const std::string& get_text(std::string_view name) const;
  void add_finisher(void (*call)(void*), void* closure);

  detail::WorkloadState& state_;
};

// What STW_WORKLOAD gives. A parameter has the type of its default; `min` and `max` are inclusive.
class Declaration {
 public:
  Declaration(std::string_view name, void (*set_up)(Workload&), std::string_view description);

  template <std::integral T>
  Declaration param(std::string_view name, T value, std::string_view help,
                    std::int64_t min = std::numeric_limits<std::int64_t>::min(),
                    std::int64_t max = std::numeric_limits<std::int64_t>::max()) {
    if constexpr (std::is_same_v<T, bool>) {
      return bool_param(name, value, help);
    } else {
      return integer_param(name, static_cast<std::int64_t>(value), help, min, max);
    }
  }
  Declaration param(std::string_view name, double value, std::string_view help,
                    double min = std::numeric_limits<double>::lowest(),
                    double max = std::numeric_limits<double>::max());
  Declaration param(std::string_view name, std::string_view value, std::string_view help);
  Declaration param(std::string_view name, OnePerFreeP, std::string_view help, std::int64_t min = 1,
                    std::int64_t max = 10'000'000);

  // The number of requests for a forced stop, where the command asks for no other. With 0 the
  // workload is taken to finish by itself, so any that are asked for are spread up to its end.
  Declaration stops(long count);
  // Promises that it never finishes, which spares the dense early stops that a short run needs.
  Declaration endless();

 private:
  Declaration bool_param(std::string_view name, bool value, std::string_view help);
  Declaration integer_param(std::string_view name, std::int64_t value, std::string_view help,
                            std::int64_t min, std::int64_t max);

  detail::WorkloadInfo* info_;
};

}  // namespace stw

#define STW_WORKLOAD(function, description)                                  \
  [[maybe_unused]] static const ::stw::Declaration stw_declared_##function = \
      ::stw::Declaration(#function, function, description)

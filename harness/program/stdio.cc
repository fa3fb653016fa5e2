// stdio reads and writes without calling any symbol that another library could stand in for. So
// each of its calls counts as a wait, unless the stream's buffer is sure to serve it.
#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "harness/program/waiting.h"

namespace {

using std::size_t;
using stw::harness::wait_in;

// These read the fields that glibc's own getc_unlocked and putc_unlocked macros do. Another thread
// may be changing them, so the answers are only hints. A stream that is buffered by lines, or not
// at all, shows no room.
bool holds(const std::FILE* file, size_t bytes) {
  return file->_IO_read_end - file->_IO_read_ptr >= static_cast<std::ptrdiff_t>(bytes);
}

bool has_room(const std::FILE* file, size_t bytes) {
  return file->_IO_write_end - file->_IO_write_ptr >= static_cast<std::ptrdiff_t>(bytes);
}

template <class Call>
auto wait_unless(bool is_served_by_buffer, Call call) {
  return is_served_by_buffer ? call() : wait_in(call);
}

}  // namespace

// clang-format off
#define STW_STDIO_WAITS(X)                                                                       \
  X(fopen) X(fopen64) X(freopen) X(freopen64) X(fclose) X(fflush) X(fflush_unlocked) X(popen)    \
  X(pclose) X(fseek) X(fseeko) X(fseeko64) X(rewind) X(fsetpos) X(__uflow) X(__underflow)        \
  X(__overflow) X(fgets) X(fgets_unlocked) X(__fgets_chk) X(__fgets_unlocked_chk) X(getline)     \
  X(getdelim) X(__getdelim) X(__fread_chk) X(__fread_unlocked_chk) X(puts) X(perror) X(getwc)    \
  X(fgetwc) X(fgetws) X(putwc) X(fputwc) X(fputws) X(vprintf) X(vfprintf) X(vdprintf)            \
  X(__vprintf_chk) X(__vfprintf_chk) X(vscanf) X(vfscanf) X(__isoc99_vscanf)                     \
  X(__isoc99_vfscanf)
// clang-format on
STW_STDIO_WAITS(STW_WAITS)

#define STW_GET(name)                                                            \
  STW_PROGRAM_CALL(int, name, std::FILE* file) {                                 \
    return wait_unless(holds(file, 1), [&] { return real_##name.get()(file); }); \
  }
STW_GET(getc)
STW_GET(fgetc)
STW_GET(getc_unlocked)
STW_GET(fgetc_unlocked)
STW_PROGRAM_CALL(int, getchar) { return wait_unless(holds(stdin, 1), real_getchar.get()); }

#define STW_PUT(name)                                                                     \
  STW_PROGRAM_CALL(int, name, int byte, std::FILE* file) {                                \
    return wait_unless(has_room(file, 1), [&] { return real_##name.get()(byte, file); }); \
  }
STW_PUT(putc)
STW_PUT(fputc)
STW_PUT(putc_unlocked)
STW_PUT(fputc_unlocked)
STW_PROGRAM_CALL(int, putchar, int byte) {
  return wait_unless(has_room(stdout, 1), [&] { return real_putchar.get()(byte); });
}

#define STW_PUT_TEXT(name)                                             \
  STW_PROGRAM_CALL(int, name, const char* text, std::FILE* file) {     \
    return wait_unless(has_room(file, std::strlen(text)),              \
                       [&] { return real_##name.get()(text, file); }); \
  }
STW_PUT_TEXT(fputs)
STW_PUT_TEXT(fputs_unlocked)

#define STW_TRANSFER(name, is_served)                                                      \
  STW_PROGRAM_CALL(size_t, name, void* data, size_t each, size_t count, std::FILE* file) { \
    return wait_unless(is_served(file, each * count),                                      \
                       [&] { return real_##name.get()(data, each, count, file); });        \
  }
STW_TRANSFER(fread, holds)
STW_TRANSFER(fread_unlocked, holds)
STW_TRANSFER(fwrite, has_room)
STW_TRANSFER(fwrite_unlocked, has_room)

// Each variadic function becomes a call of its twin above, which takes a va_list.
#define STW_ARGUMENTS(...) __VA_ARGS__
#define STW_VARIADIC(name, twin, parameters, arguments)                                   \
  int stand_in_##name(STW_ARGUMENTS parameters, ...) asm(#name);                          \
  int stand_in_##name(STW_ARGUMENTS parameters, ...) {                                    \
    va_list rest;                                                                         \
    va_start(rest, format);                                                               \
    const long result = call_with_list(stand_in_##twin, {STW_ARGUMENTS arguments}, rest); \
    va_end(rest);                                                                         \
    return static_cast<int>(result);                                                      \
  }

template <size_t kCount>
static long call_with_list(long (*twin)(long, long, long, long, long, long, long),
                           const long (&leading)[kCount], va_list rest) {
  std::array<long, 4> words{};
  std::copy_n(leading, kCount, words.begin());
  words[kCount] = reinterpret_cast<long>(rest);
  return twin(words[0], words[1], words[2], words[3], 0, 0, 0);
}

STW_VARIADIC(printf, vprintf, (long format), (format))
STW_VARIADIC(fprintf, vfprintf, (long file, long format), (file, format))
STW_VARIADIC(dprintf, vdprintf, (long descriptor, long format), (descriptor, format))
STW_VARIADIC(__printf_chk, __vprintf_chk, (long level, long format), (level, format))
STW_VARIADIC(__fprintf_chk, __vfprintf_chk, (long file, long level, long format),
             (file, level, format))
STW_VARIADIC(scanf, vscanf, (long format), (format))
STW_VARIADIC(fscanf, vfscanf, (long file, long format), (file, format))
STW_VARIADIC(__isoc99_scanf, __isoc99_vscanf, (long format), (format))
STW_VARIADIC(__isoc99_fscanf, __isoc99_vfscanf, (long file, long format), (file, format))
#if __GLIBC_PREREQ(2, 38)
STW_WAITS(__isoc23_vscanf)
STW_WAITS(__isoc23_vfscanf)
STW_VARIADIC(__isoc23_scanf, __isoc23_vscanf, (long format), (format))
STW_VARIADIC(__isoc23_fscanf, __isoc23_vfscanf, (long file, long format), (file, format))
#endif

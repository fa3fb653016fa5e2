#include <thread>

#include "project/lib/stretch.h"

int main() { std::thread(stretches).join(); }

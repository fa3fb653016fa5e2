// GCC's own headers, which must come in this order and after the standard library's.
#pragma once

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// clang-format off
#include <gcc-plugin.h>
#include <tree.h>
// The C++ front end's header must come before diagnostic.h, but only front_end.cc may use it.
#ifdef STW_WITH_CXX_FRONT_END
#include <cp/cp-tree.h>
#endif
#include <rtl.h>
#include <memmodel.h>
#include <emit-rtl.h>
#include <fold-const.h>
#include <context.h>
#include <tree-pass.h>
#include <diagnostic.h>
#include <stringpool.h>
#include <attribs.h>
#include <varasm.h>
#include <output.h>
#include <alias.h>
#include <cgraph.h>
#include <gimple.h>
#include <gimple-iterator.h>
#include <gimple-fold.h>
#include <gimplify.h>
#include <gimplify-me.h>
#include <ssa.h>
#include <cfganal.h>
#include <cfghooks.h>
#include <cfgloop.h>
#include <cfgloopmanip.h>
#include <tree-cfg.h>
#include <tree-eh.h>
#include <tree-inline.h>
#include <tree-into-ssa.h>
#include <tree-scalar-evolution.h>
#include <tree-ssa.h>
#include <tree-ssa-loop.h>
#include <tree-ssa-loop-ivopts.h>
#include <tree-ssa-loop-manip.h>
#include <tree-ssa-loop-niter.h>
// clang-format on

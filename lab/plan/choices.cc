#include "lab/plan/choices.h"

#include <algorithm>

#include "harness/runner/request.h"
#include "lab/plan/compile.h"

namespace stw::lab {
namespace {

// What differs between choosing policies and choosing collectors.
struct Role {
  const char* noun;
  const char* option;
  std::vector<Registered> Declarations::* list;
};

// A file whose static initialisers take longer than this has hung.
constexpr std::chrono::seconds kLongestLoading(10);

constexpr Role kPolicyRole{"policy", "preempt", &Declarations::policies};
constexpr Role kCollectorRole{"collector", "gc", &Declarations::collectors};

const Choice* find_named(const std::vector<Choice>& choices, const std::string& name) {
  const auto found = std::find_if(choices.begin(), choices.end(),
                                  [&](const Choice& choice) { return choice.name == name; });
  return found == choices.end() ? nullptr : &*found;
}

void check_instrumentation(const Word& file, const Registered& policy) {
  const Strings known = instrumentations();
  if (contains(known, policy.instrumentation)) return;
  file.reject(fmt::format("asks for the instrumentation {}; the choices are {}",
                          in_quotes(policy.instrumentation), join(known)));
}

class Chooser {
 public:
  explicit Chooser(const Experiment& experiment) : experiment_(experiment) {}

  std::vector<Choice> choose(const Role& role, const Strings& fallback) {
    Words words;
    if (const auto given = experiment_.options.find(role.option);
        given != experiment_.options.end()) {
      words = given->second;
    } else {
      for (const std::string& name : fallback) words.push_back({name, ""});
    }
    std::vector<Choice> chosen;
    for (const Word& word : words) {
      const std::vector<Choice> named =
          is_cxx_source(word.text) ? from_file(role, word) : std::vector{built_in(role, word)};
      for (const Choice& choice : named) {
        if (find_named(chosen, choice.name) == nullptr) chosen.push_back(choice);
      }
    }
    return chosen;
  }

 private:
  Choice built_in(const Role& role, const Word& word) const {
    for (const Registered& known : built_ins_.*role.list) {
      if (known.name == word.text) return {known};
    }
    Strings names = names_in(built_ins_.*role.list);
    names.emplace_back("or the path of a .cc file");
    reject_unknown(word.where, role.noun, word.text, names);
  }

  std::vector<Choice> from_file(const Role& role, const Word& word) {
    const OwnFile& file = loaded(word);
    if (file.loading.failure) {
      const Registered unnamed{file.source.file, &role == &kPolicyRole ? "entry" : ""};
      return {Choice{unnamed, file}};
    }
    std::vector<Choice> choices;
    for (const Registered& each : file.loading.declared.*role.list) choices.push_back({each, file});
    if (!choices.empty()) return choices;
    const Role& other = &role == &kPolicyRole ? kCollectorRole : kPolicyRole;
    word.reject(fmt::format("registers a {} and no {}; give it to --{}", other.noun, role.noun,
                            other.option));
  }

  // Loads each file once, however often and by whatever path it is named.
  const OwnFile& loaded(const Word& word) {
    const Source source = find_source(word, experiment_.directory);
    const fs::path path = fs::canonical(source.directory / source.file);
    if (const auto known = files_.find(path); known != files_.end()) return known->second;
    OwnFile file = load_own_file(word, experiment_.directory);
    put(stderr, file.module.warnings);
    for (const Role* role : {&kPolicyRole, &kCollectorRole}) {
      for (const Registered& each : file.loading.declared.*role->list) {
        claim_name(*role, each.name, word);
      }
    }
    return files_.emplace(path, std::move(file)).first->second;
  }

  void claim_name(const Role& role, const std::string& name, const Word& file) {
    if (name.empty()) file.reject(fmt::format("registers a {} that has no name", role.noun));
    const bool is_built_in = contains(names_in(built_ins_.*role.list), name) ||
                             (&role == &kPolicyRole && name == kBaseline);
    const auto [owner, is_new] = owners_.try_emplace({role.noun, name}, file.text);
    if (is_new && !is_built_in) return;
    file.reject(fmt::format("names its {} {}, and so does {}; choose another name", role.noun,
                            in_quotes(name), is_built_in ? "stwlab" : in_quotes(owner->second)));
  }

  const Experiment& experiment_;
  const Declarations built_ins_ = registered_so_far();
  std::map<fs::path, OwnFile> files_;
  // The file that has registered each name, by the role's noun and the name.
  std::map<std::pair<std::string, std::string>, std::string> owners_;
};

}  // namespace

OwnFile load_own_file(const Word& file, const fs::path& directory) {
  const Source source = find_source(file, directory);
  if (source.is_program()) file.reject("is a program, and registers no policy and no collector");
  const Module module = compile(source, {kUnchecked, "", "", ""});
  const Loading loading = try_loading(source, module, kLongestLoading);
  const Declarations& declared = loading.declared;
  if (!loading.failure && declared.policies.empty() && declared.collectors.empty()) {
    file.reject(declared.workloads.empty()
                    ? "registers no policy and no collector; end it with STW_POLICY(Class); or "
                      "STW_COLLECTOR(Class, \"name\", \"description\");"
                    : "declares a workload, and no policy or collector");
  }
  for (const Registered& policy : declared.policies) check_instrumentation(file, policy);
  return {source, module, loading};
}

std::string describe_lost_loading(const OwnFile& file) {
  const Exit& exit = *file.loading.failure;
  const std::string killed =
      exit.timed_out ? fmt::format(", and was killed after {}s", kLongestLoading.count()) : "";
  return fmt::format("while {} was loading, the process {}{}{}", file.source.file.string(),
                     exit.describe(), killed, exit.last_words());
}

std::optional<OwnSource> Choice::recorded_source() const {
  if (!own) return std::nullopt;
  return OwnSource{own->source.file, own->module.source_hash, instrumentation, reach};
}

const Choice& Choices::policy_of(const RunRecord& run) const {
  return *find_named(policies, run.preempt);
}

const Choice& Choices::collector_of(const RunRecord& run) const {
  return *find_named(collectors, run.gc);
}

Choices choices_of(const Experiment& experiment) {
  Chooser chooser(experiment);
  return {chooser.choose(kPolicyRole, names_in(policies())),
          chooser.choose(kCollectorRole, {Config{}.gc})};
}

}  // namespace stw::lab

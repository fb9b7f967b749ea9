#include "experiment/fusion_reader.h"

#include <algorithm>

#include "experiment/language.h"
#include "experiment/pipeline_reader.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr std::size_t kMaxMemberCount = 16;

/// Some leading members, with the defaults that they have inherited, if any has.
struct MemberCombination {
  std::vector<Pipeline> members;
  std::optional<Chain> chain;
  PluginSpecPtr classifier;
};

/// Extends each of `combinations` by each pipeline of `member` that agrees with its defaults.
std::vector<MemberCombination> add_member(PluginSpecReader& reader, const Node& member,
                                          const std::vector<Pipeline>& pipelines,
                                          const std::vector<MemberCombination>& combinations) {
  const bool inherits_chain = member.items[0].find("preprocess") == nullptr;
  const bool inherits_classifier = member.items[0].find("classifier") == nullptr;
  reader.reserve(member, static_cast<double>(combinations.size() * pipelines.size()));
  std::vector<MemberCombination> extended;
  for (const MemberCombination& combination : combinations) {
    for (const Pipeline& pipeline : pipelines) {
      MemberCombination next = combination;
      if (inherits_chain && !next.chain) next.chain = pipeline.preprocess;
      if (inherits_classifier && !next.classifier) next.classifier = pipeline.classifier;
      if ((inherits_chain && next.chain != pipeline.preprocess) ||
          (inherits_classifier && pipeline.classifier && next.classifier != pipeline.classifier))
        continue;
      next.members.push_back(pipeline);
      extended.push_back(std::move(next));
    }
  }
  return extended;
}

void copy_member_settings(const PluginSpec& source, const std::string& prefix, PluginSpec& fusion) {
  auto texts = source.settings.scalars;
  texts.insert(source.host_settings.begin(), source.host_settings.end());
  const auto qualify = [&](const std::string& name) {
    // A classifier's parameter may have the name of one of the method's.
    const bool is_taken =
        fusion.host_settings.contains(prefix + name) ||
        std::ranges::contains(fusion.tuned, prefix + name, &Fields::value_type::first);
    return prefix + (is_taken ? source.name + "." : "") + name;
  };
  for (const auto& [name, text] : texts)
    fusion.add_host_setting(qualify(name), text, std::ranges::contains(source.swept, name));
  for (const auto& [name, values] : source.tuned) fusion.tuned.emplace_back(qualify(name), values);
}

/// Adds `members=gabor+lda,lrc` to the settings of `fusion`, and each member's, as in `lda.k=3`.
void record_members(const Pipeline& pipeline, PluginSpec& fusion) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < pipeline.members.size(); ++i) {
    const Pipeline& member = pipeline.members[i];
    const std::string prefix = pipeline.get_member_name(i) + ".";
    Chain specs = member.preprocess;
    specs.push_back(member.method);
    names.push_back(format_chain_name(specs));
    copy_member_settings(*member.method, prefix, fusion);
    for (const PluginSpecPtr& step : member.preprocess)
      copy_member_settings(*step, prefix + step->name + ".", fusion);
    if (!member.classifier) continue;
    fusion.add_host_setting(prefix + "classifier", member.classifier->name, false);
    copy_member_settings(*member.classifier, prefix, fusion);
  }
  fusion.add_host_setting(std::string(language::kMembers.name), join(names, ","), false);
}

}  // namespace

const LoadedPlugin& get_fusion_plugin() {
  static const LoadedPlugin plugin{
      {.name = "fusion",
       .summary = "Combines the class scores of several pipelines",
       .manual = "Each member's scores are standardized by their mean and standard deviation on "
                 "inner folds of the training set. It also takes `members`, a list of entries of "
                 "`methods`.",
       .parameters = {language::kFusionRule},
       .role = Method{.output = Method::Output::kScores}},
      {},
      {}};
  return plugin;
}

std::vector<Pipeline> read_fusions(PluginSpecReader& reader, Node& entry,
                                   const std::vector<Chain>& chains,
                                   const std::vector<PluginSpecPtr>& classifiers) {
  const LoadedPlugin& plugin = get_fusion_plugin();
  const std::vector<PluginSpec> points =
      reader.expand(entry, &plugin, plugin.parameters,
                    {std::string(language::kMembers.name), "preprocess", "classifier"});
  Node* section = entry.items[0].find(language::kMembers.name);
  const std::size_t member_count =
      section != nullptr ? reader.normalize_entries(*section).size() : 0;
  if (member_count < 2 || member_count > kMaxMemberCount) {
    reader.diagnostics().add(
        entry, fmt::format("fusion requires 2 to {} 'members', as in members: [lda, lrc]; got {}.",
                           kMaxMemberCount, member_count));
    return {};
  }
  std::vector<MemberCombination> combinations(1);
  for (Node& member : section->items) {
    if (is_fusion_entry(reader, member)) {
      reader.diagnostics().add(member, "a member of a fusion cannot be a fusion.");
      return {};
    }
    combinations = add_member(reader, member, read_pipelines(reader, member, chains, classifiers),
                              combinations);
  }
  std::vector<Pipeline> fusions;
  for (const PluginSpec& point : points) {
    for (const MemberCombination& combination : combinations) {
      Pipeline& fusion = fusions.emplace_back(Pipeline{.members = combination.members});
      PluginSpec method = point;
      record_members(fusion, method);
      fusion.method = std::make_shared<PluginSpec>(std::move(method));
    }
  }
  return fusions;
}

}  // namespace facelab

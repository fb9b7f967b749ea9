#pragma once

#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "facelab/types.h"

namespace facelab {

/// The declaration of a parameter. Validation, the help, the reference page, the JSON Schema and
/// the settings columns are all generated from it. Plugins use TypedParameter.
struct Parameter {
  enum class Type { kFlag, kInteger, kReal, kChoice, kText, kPath, kNames, kFilter };

  Type type{};
  std::string_view name{};
  std::string_view help{};
  std::optional<double> default_number{};
  std::string_view default_text{};
  std::string_view default_rule{};  ///< Describes a default that depends on the data.
  bool is_required = false;
  double minimum = -std::numeric_limits<double>::infinity();
  double maximum = std::numeric_limits<double>::infinity();
  bool excludes_minimum = false;
  bool excludes_maximum = false;
  /// Space-separated: the values of a Choice, or the keywords that are accepted instead of a
  /// number.
  std::string_view keywords{};
  std::string_view pattern{};         ///< A regular expression that a Text value must match.
  std::string_view example{};         ///< A value that matches `pattern`.
  std::string_view conflicts_with{};  ///< The name of a mutually exclusive parameter.
  std::string_view label{};           ///< The axis label in figures. If empty, `name` is used.
  /// Whether a script plugin parses the Text value as a Python literal.
  bool is_literal = false;
  /// Whether `default_text` is a space-separated list of values, which are swept.
  bool is_swept_by_default = false;
};

/// A parameter whose value is read as a T:
///
///     constexpr auto kRidge = Real("ridge", "Added to the diagonal.").above(0).by_default(0.01);
template <class T, Parameter::Type kType>
struct TypedParameter : Parameter {
  constexpr TypedParameter(std::string_view parameter_name, std::string_view help_text)
      : Parameter{.type = kType, .name = parameter_name, .help = help_text} {
    if (kType == Type::kInteger) minimum = 0;
  }

  constexpr TypedParameter by_default(double value) const {
    return with(&Parameter::default_number, value);
  }
  constexpr TypedParameter by_default(std::string_view text) const {
    return with(&Parameter::default_text, text);
  }
  /// Makes the default a sweep over `values`, which are space-separated.
  constexpr TypedParameter swept_by_default(std::string_view values) const {
    return by_default(values).with(&Parameter::is_swept_by_default, true);
  }
  /// Declares that the plugin computes the default, as `rule` describes. Read the value with
  /// Settings::find().
  constexpr TypedParameter derived(std::string_view rule) const {
    return with(&Parameter::default_rule, rule);
  }
  constexpr TypedParameter required() const { return with(&Parameter::is_required, true); }
  constexpr TypedParameter at_least(double bound) const { return with(&Parameter::minimum, bound); }
  constexpr TypedParameter at_most(double bound) const { return with(&Parameter::maximum, bound); }
  /// Both bounds are inclusive, like those of at_least() and at_most().
  constexpr TypedParameter between(double lower_bound, double upper_bound) const {
    return at_least(lower_bound).at_most(upper_bound);
  }
  /// above() and below() set exclusive bounds.
  constexpr TypedParameter above(double bound) const {
    return at_least(bound).with(&Parameter::excludes_minimum, true);
  }
  constexpr TypedParameter below(double bound) const {
    return at_most(bound).with(&Parameter::excludes_maximum, true);
  }
  /// `allowed_values` is space-separated. A numeric parameter accepts them in addition to numbers.
  constexpr TypedParameter among(std::string_view allowed_values) const {
    return with(&Parameter::keywords, allowed_values);
  }
  /// Requires the value to match `regex`. Error messages show `example_value`.
  constexpr TypedParameter matching(std::string_view regex, std::string_view example_value) const {
    return with(&Parameter::pattern, regex).with(&Parameter::example, example_value);
  }
  /// Sets the axis label in figures to `text`.
  constexpr TypedParameter labelled(std::string_view text) const {
    return with(&Parameter::label, text);
  }

  /// Makes this parameter mutually exclusive with `other_name`: it has no value if that one is
  /// specified, and specifying both is an error.
  constexpr TypedParameter unless(std::string_view other_name) const {
    return with(&Parameter::conflicts_with, other_name);
  }

 private:
  template <class Field, class Value>
  constexpr TypedParameter with(Field Parameter::* field, Value value) const {
    TypedParameter copy = *this;
    copy.*field = Field(value);
    return copy;
  }
};

using Flag = TypedParameter<bool, Parameter::Type::kFlag>;
using Integer = TypedParameter<Index, Parameter::Type::kInteger>;  ///< Never negative.
using Real = TypedParameter<double, Parameter::Type::kReal>;
using Choice = TypedParameter<std::string, Parameter::Type::kChoice>;
using Text = TypedParameter<std::string, Parameter::Type::kText>;
using Path = TypedParameter<std::filesystem::path, Parameter::Type::kPath>;
/// A list of strings. Unlike other lists, it is a single value and not a sweep.
using Names = TypedParameter<std::vector<std::string>, Parameter::Type::kNames>;

/// The value of a parameter that is specified as a map: each key with its values, in file order.
using Fields = std::vector<std::pair<std::string, std::vector<std::string>>>;
using Filter = TypedParameter<Fields, Parameter::Type::kFilter>;

/// The validated parameter values of one plugin instance, including constant defaults. The maps are
/// keyed by parameter name.
struct Settings {
  std::map<std::string, std::string, std::less<>> scalars;
  std::map<std::string, Fields, std::less<>> maps;
  std::filesystem::path
      base_directory;  ///< Relative Path values are resolved against this directory.

  /// Returns the value of `parameter`, which must be required or have a constant default.
  template <class T, Parameter::Type kType>
  T operator[](const TypedParameter<T, kType>& parameter) const {
    T value{};
    read(parameter, value);
    return value;
  }

  /// Returns the value of `parameter`, or nullopt if it has none.
  template <class T, Parameter::Type kType>
  std::optional<T> find(const TypedParameter<T, kType>& parameter) const {
    return has(parameter) ? std::optional<T>((*this)[parameter]) : std::nullopt;
  }

  bool has(const Parameter& parameter) const { return scalars.contains(parameter.name); }
  /// Returns whether `parameter` has the value `keyword`.
  bool is(const Parameter& parameter, std::string_view keyword) const;
  /// Returns a copy in which the parameter `name` has the value `text`.
  Settings with(std::string_view name, std::string text) const;

  /// Formats the values as in the settings columns: `drop=0 variance=0.95`.
  std::string to_string() const;

 private:
  void read(const Parameter& parameter, bool& value) const;
  void read(const Parameter& parameter, Index& value) const;
  void read(const Parameter& parameter, double& value) const;
  void read(const Parameter& parameter, std::string& value) const;
  void read(const Parameter& parameter, std::filesystem::path& value) const;
  void read(const Parameter& parameter, std::vector<std::string>& value) const;
  void read(const Parameter& parameter, Fields& value) const;
};

}  // namespace facelab

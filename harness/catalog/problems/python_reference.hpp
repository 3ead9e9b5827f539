// The questions that the judge puts to a Python problem's oracle about one case.
#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "catalog/problems/project.hpp"
#include "model/types/verifier.hpp"

namespace kj {

/// Functions that take no tensors throw InvalidCase with what the problem's code raised. The others
/// throw UsageError, since their cases were accepted.
class PythonReference : public Verifier {
 public:
  PythonReference(ProblemSource source, nlohmann::json described)
      : source_(std::move(source)), described_(std::move(described)) {}

  /// These are the members of Problem.
  std::vector<TensorSpec> outputs(const Case& item);
  std::vector<int> in_place(const Case& item);
  std::optional<Shape> free_sizes(const Case& item);
  std::vector<Shape> shapes_at(const Case& item, const Shape& sizes);
  double operations(const Case& item);

  /// Turns what the standard generator made into inputs that are as the problem declares.
  void adjust(const Case& item, Tensors inputs, Noise content);
  /// False if the function raises an error or gives no numbers for them.
  bool is_in_domain(const Case& item, Tensors inputs);

  [[nodiscard]] Method method() const override { return described_["method"].get<Method>(); }
  [[nodiscard]] std::optional<std::string> flaw() const override;
  [[nodiscard]] bool draws_random_numbers() const override {
    return described_["random"].get<bool>();
  }
  References references(const Case& item, Tensors inputs, const std::string& precision,
                        Effort effort) override;
  std::optional<std::string> objection(const Case& item, Tensors inputs, Tensors outputs,
                                       std::int64_t random_seed) override;

 protected:
  /// For a request whose reply depends on nothing else.
  const nlohmann::json& reply_to(const char* step, const Case& item,
                                 const nlohmann::json& more = nlohmann::json::object());

 private:
  ProblemSource source_;
  nlohmann::json described_;
  std::map<std::string, nlohmann::json> replies_;
};

}  // namespace kj

#include <jetsmith/observables.hpp>

#include "dispatch.hpp"
#include "limits.hpp"
#include "require.hpp"

namespace jetsmith {

JETSMITH_KERNEL(std::vector<ObservableInfo> observable_catalogue())
JETSMITH_KERNEL(std::vector<std::vector<double>> observe(const ParticleLists&,
                                                         std::span<const Observable>,
                                                         const JetProperties&, const Execution&))

std::vector<ObservableInfo> observable_catalogue() { return baseline::observable_catalogue(); }

std::vector<std::vector<double>> observe(const ParticleLists& jets,
                                         std::span<const Observable> observables,
                                         const JetProperties& properties,
                                         const Execution& execution) {
  if (properties.radius) require_radius(*properties.radius);
  const auto length = [](auto column) { return column.size(); };
  if (properties.charge && std::visit(length, *properties.charge) != jets.rows()) {
    throw std::invalid_argument("there must be one charge per particle");
  }
  for (const Observable& observable : observables) {
    require(observable.n >= 1, "n", "at least 1", observable.n);
    require(observable.beta >= 0, "beta", "at least 0", observable.beta);
  }
  require_jet_sizes(jets);
  return JETSMITH_DISPATCH(execution, observe)(jets, observables, properties, execution);
}

}  // namespace jetsmith

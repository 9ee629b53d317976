#include <jetsmith/detector.hpp>

#include "parallel.hpp"
#include "simulator.hpp"

namespace jetsmith::detector {
namespace {

constexpr std::size_t kEventsPerTask = 16;

template <class Item>
Collection<Item> join(std::vector<Events>& parts, Collection<Item> Events::* member) {
  std::size_t total = 0;
  for (const Events& part : parts) total += (part.*member).items.size();
  Collection<Item> whole;
  whole.items.reserve(total);
  for (Events& part : parts) {
    const Collection<Item> piece = std::move(part.*member);
    const std::int64_t before = whole.offsets.back();
    for (const std::int64_t offset : std::span(piece.offsets).subspan(1)) {
      whole.offsets.push_back(before + offset);
    }
    whole.items.insert(whole.items.end(), piece.items.begin(), piece.items.end());
  }
  return whole;
}

}  // namespace

Events simulate(const Truth& truth, std::span<const std::uint64_t> ids, const Card& card,
                std::uint64_t seed, const Truth& minimum_bias, const Execution& execution) {
  truth.check();
  minimum_bias.check();
  card.check();
  if (ids.size() != truth.size()) throw std::invalid_argument("each event needs one id");
  if (card.pileup.mean > 0 && minimum_bias.size() == 0) {
    throw std::invalid_argument("pile-up needs at least one minimum-bias event to draw from");
  }

  const Blocks blocks{truth.size(), kEventsPerTask};
  std::vector<Events> parts(blocks.count());
  run_tasks(blocks.count(), execution, [&](Tasks& tasks) {
    Simulator simulator(card, minimum_bias);
    while (const auto block = tasks.next()) {
      for (std::size_t event = blocks.begin(*block); event < blocks.end(*block); ++event) {
        simulator.run(truth, event, Random(seed, ids[event]), parts[*block]);
      }
    }
  });

  Events whole;
  for (const auto member : {&Events::particles, &Events::tracks, &Events::electrons, &Events::muons,
                            &Events::photons}) {
    whole.*member = join(parts, member);
  }
  whole.v0s = join(parts, &Events::v0s);
  for (const Events& part : parts) {
    whole.summaries.insert(whole.summaries.end(), part.summaries.begin(), part.summaries.end());
  }
  return whole;
}

double tagging_number(std::uint64_t seed, std::uint64_t id, std::uint64_t jet) {
  return Random(seed, id).branch(Purpose::tagging, jet).uniform();
}

}  // namespace jetsmith::detector

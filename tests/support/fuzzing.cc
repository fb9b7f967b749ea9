#include "support/fuzzing.h"

namespace facelab::test {

Index get_fuzz_round_count() {
  return std::stoul(get_environment_variable("FACELAB_FUZZ_ROUNDS").value_or("1500"));
}

std::string make_random_text(Random& random, std::string_view alphabet, Index max_length) {
  std::string text(1 + random.uniform_index(max_length), ' ');
  for (char& letter : text) letter = alphabet[random.uniform_index(alphabet.size())];
  return text;
}

std::string mutate(std::string bytes, Random& random) {
  for (Index edits = 1 + random.uniform_index(4); edits > 0 && !bytes.empty(); --edits) {
    const Index offset = random.uniform_index(bytes.size());
    const Index length = 1 + random.uniform_index(8);
    switch (random.uniform_index(6)) {
      case 0:
        bytes[offset] = static_cast<char>(random.uniform_index(256));
        break;
      case 1:
        bytes.erase(offset, length);
        break;
      case 2:
        bytes.insert(offset, bytes.substr(random.uniform_index(bytes.size()), 4 * length));
        break;
      case 3:
        bytes.insert(offset, make_random_text(random, "0123456789", 11));
        break;
      case 4:
        bytes.resize(offset + 1);
        break;
      default:
        bytes.insert(offset, make_random_text(random, ",;\t \r\n\"'{}[]()*&:#-.<|", 2));
    }
  }
  return bytes;
}

void check_mutations(const std::vector<std::string>& seeds,
                     const std::function<void(const std::string&)>& parse) {
  Random random(11);
  Index rejected_count = 0;
  for (const std::string& seed : seeds) parse(seed);
  for (Index round = 0; round < get_fuzz_round_count(); ++round) {
    const std::string bytes = mutate(seeds[round % seeds.size()], random);
    INFO(bytes);
    try {
      parse(bytes);
    } catch (const InputError&) {
      ++rejected_count;
    }
  }
  CHECK(rejected_count > 0);
  CHECK(rejected_count < get_fuzz_round_count());
}

}  // namespace facelab::test

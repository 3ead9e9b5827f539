#include "engine/backends/ranks/messages.hpp"

#include "base/system/hash.hpp"
#include "base/system/wire.hpp"

namespace kj::ranks {

std::string proof_of(const std::string& secret, const std::string& speaker, const Hello& hello) {
  return sha256(secret + sha256(join({speaker, std::to_string(hello.rank), hello.nonce}, " ")));
}

std::string encode(const Hello& hello) { return wire::encode(hello); }
std::string encode(const Order& order) { return wire::encode(order); }
std::string encode(const Answer& answer) { return wire::encode(answer); }

std::optional<Hello> decode_hello(const std::string& bytes) {
  try {
    return wire::decode<Hello>(bytes);
  } catch (const wire::Malformed&) {
    return std::nullopt;
  }
}

Order decode_order(const std::string& bytes) { return wire::decode<Order>(bytes); }
Answer decode_answer(const std::string& bytes) { return wire::decode<Answer>(bytes); }

}  // namespace kj::ranks

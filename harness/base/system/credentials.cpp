#include "base/system/credentials.hpp"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>

#include "base/system/paths.hpp"

namespace kj {
namespace {

// In the environment, so that the agents of ranks inherit it.
constexpr const char* passed_variable = "KJUDGE_PASSED_ON";

std::string password_in_url(const std::string& value) {
  static const RE2 url("://(?:[^/@: ]*:([^/@ ]+)|([^/@: ]{16,}))@");
  std::string password, token;
  RE2::PartialMatch(value, url, &password, &token);
  return password + token;
}

struct Secret {
  std::string value, stand_in;
};

// The longest first, since one may hold another.
std::vector<Secret> find_secrets() {
  // Replacing these would garble a text, and hide nothing.
  static const RE2 plain("(?i).{0,3}|\\d{1,5}|true|false|none|null");
  constexpr std::size_t shortest_line = 16;
  std::vector<Secret> secrets;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name = split(*entry, '=')[0];
    const std::string value = environment(name.c_str());
    if (!is_credential(name, value)) continue;
    Words parts = split(value, '\n');
    std::erase_if(parts, [](const std::string& line) { return line.size() < shortest_line; });
    append(parts, {std::string(trim(value)), password_in_url(value)});
    for (const std::string& part : parts) {
      if (!RE2::FullMatch(part, plain)) secrets.push_back({part, "[" + name + "]"});
    }
  }
  std::ranges::sort(secrets, std::greater{}, [](const Secret& one) { return one.value.size(); });
  return secrets;
}

}  // namespace

bool is_credential(const std::string& name, const std::string& value) {
  static const RE2 telling(
      "(?i)SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(TOKENS?|KEYS?|_PWD)(_|\\d|$)|"
      "(^|_)(PASS|PAT|AUTH|AUTHORIZATION|CREDS|COOKIE|JWT|DSN|WEBHOOK|CONNECTION_STRING)(_|$)");
  // A rank finds the others through its launcher's variables, and MAX_TOKENS is a size.
  static const RE2 harmless("^(OMPI|PMIX?)_|(?i:(MAX|MIN|NUM|^N)_(\\w+_)?(TOKENS|KEYS)$)");
  return (RE2::PartialMatch(name, telling) && !RE2::PartialMatch(name, harmless)) ||
         !password_in_url(value).empty();
}

void pass_on_variables(const Words& names) { setenv(passed_variable, join(names, "=").c_str(), 1); }

bool is_passed_on(std::string_view name) {
  return contains(split(environment(passed_variable), '='), name);
}

std::string without_credentials(std::string text) {
  static const std::vector<Secret> secrets = find_secrets();
  for (const Secret& secret : secrets) boost::replace_all(text, secret.value, secret.stand_in);
  return text;
}

std::string shell_command(Words words) {
  for (std::string& word : words) word = shell_word(without_credentials(word));
  return join(words, " ");
}

}  // namespace kj

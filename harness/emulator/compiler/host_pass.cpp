#include "emulator/compiler/host_pass.hpp"

#include <algorithm>
#include <set>

#include "emulator/compiler/limits.hpp"
#include "emulator/compiler/request.hpp"
#include "emulator/compiler/syntax.hpp"

namespace kj::emulator {
namespace {

struct Declaration {
  Index begin = 0, end = 0;
  std::string key;  ///< Equal for what is the same entity in both passes.
  std::vector<std::string_view> names;
  std::optional<Function> function;
  Index members = 0;  ///< The brace of a namespace or a class.
  bool is_matched = false;
};

// Without spaces, and without the specifiers that may differ between the passes.
std::string key_of(const Tokens& tokens, Index begin, Index end) {
  std::string key;
  for (Index i = begin; i < end; ++i) {
    if (tokens.is(i, "__launch_bounds__")) {
      i = tokens.partner(i + 1);
    } else if (!is_space_keyword(tokens[i].text) && !tokens.is(i, "inline")) {
      key.append(tokens[i].text) += ' ';
    }
  }
  return key;
}

Index past_template_header(const Tokens& tokens, Index i) {
  while (tokens[i + 1].text == ":") i += 2;
  while (tokens.is(i, "template") && tokens.is(i + 1, "<")) {
    i += 2;
    for (int depth = 1; depth > 0 && i < tokens.size(); ++i) {
      depth += static_cast<int>(tokens.is(i, "<")) - static_cast<int>(tokens.is(i, ">"));
      if (tokens.opens(i)) i = tokens.partner(i);
    }
  }
  return i;
}

Declaration declaration_at(const Tokens& tokens, Index begin) {
  Declaration found;
  found.begin = begin;
  const Index first = past_template_header(tokens, begin);
  const Index stop = declarator_end(tokens, first);
  const auto where = [&](std::string_view word) { return find_word(tokens, first, stop, word); };
  const Index scope =
      std::min({where("namespace"), where("struct"), where("class"), where("union")});
  const bool is_linkage = tokens.is(first, "extern") && stop == first + 2;
  if (tokens.is(stop, "{") && where("enum") == stop && (scope != stop || is_linkage)) {
    found.members = stop;
    found.end = tokens.partner(stop) + 1;
    found.key = key_of(tokens, begin, stop);
    if (where("namespace") == stop && !is_linkage) {
      Index name = scope + 1;
      while (is_attribute(tokens, name)) name = tokens.partner(name + 1) + 1;
      found.names = {tokens[name].text};
      found.end = find_outside_brackets(tokens, found.end, ";") + 1;
      found.key += key_of(tokens, tokens.partner(stop), found.end);
    } else {
      found.key += tokens[stop].place();
    }
    return found;
  }
  found.function = function_at(tokens, first);
  if (found.function && found.function->has_body) {
    found.end = found.function->end;
    found.key = key_of(tokens, begin, found.function->open);
  } else {
    found.end = find_outside_brackets(tokens, first, ";") + 1;
    found.key = key_of(tokens, begin, found.end);
  }
  if (found.function) {
    found.names = {tokens[std::min(where("operator"), stop - 1)].text};
  } else if (where("enum") != stop) {
    for (Index i = where("enum") + 1; i < found.end; ++i) {
      if (tokens[i].is_identifier() && tokens[i + 1].text.find_first_of("{}=,:") == 0) {
        found.names.push_back(tokens[i].text);
      }
    }
  } else {
    for (const Index at : declared_names(tokens, first, found.end)) {
      found.names.push_back(tokens[at].text);
    }
  }
  return found;
}

// Those in the user's files.
std::vector<Declaration> declarations(const Tokens& tokens, Index begin, Index end) {
  std::vector<Declaration> found;
  while (begin < end) {
    if (tokens[begin].in_system_header || tokens.is(begin, ";")) {
      ++begin;
    } else {
      found.push_back(declaration_at(tokens, begin));
      begin = found.back().end = std::min(found.back().end, end);
    }
  }
  return found;
}

std::vector<Function> device_lambdas(const Tokens& tokens, const Function& outer) {
  std::vector<Function> lambdas;
  for (Index i = outer.open; i < outer.end; ++i) {
    if (!is_space_keyword(tokens[i].text)) continue;
    if (const auto lambda = function_at(tokens, i); lambda && lambda->has_body) {
      lambdas.push_back(*lambda);
      i = lambda->end - 1;
    }
  }
  return lambdas;
}

class Merger {
 public:
  Merger(std::string_view device, std::string_view host) : device_(device), host_(host) {}

  std::string merged() {
    merge_scope(0, device_.size(), 0, host_.size());
    return device_.edited();
  }

 private:
  void merge_scope(Index device_begin, Index device_end, Index host_begin, Index host_end) {
    std::vector<Declaration> on_device = declarations(device_, device_begin, device_end);
    const std::vector<Declaration> on_host = declarations(host_, host_begin, host_end);
    std::vector<const Declaration*> twins;
    for (const Declaration& wanted : on_host) {
      const auto twin = std::ranges::find_if(on_device, [&](const Declaration& candidate) {
        return !candidate.is_matched && candidate.key == wanted.key;
      });
      twins.push_back(twin == on_device.end() ? nullptr : &*twin);
      if (twin != on_device.end()) twin->is_matched = true;
    }
    // What the host alone has goes ahead of the next declaration that both have, and so after any
    // headers that it may need.
    std::string host_only;
    for (std::size_t i = 0; i < on_host.size(); ++i) {
      if (twins[i] == nullptr) {
        if (is_wanted(on_host[i], on_device))
          host_only += host_.excerpt(on_host[i].begin, on_host[i].end);
        continue;
      }
      if (!host_only.empty()) {
        device_.insert_before(twins[i]->begin, host_only + device_[twins[i]->begin].line_marker());
        host_only.clear();
      }
      merge(*twins[i], on_host[i]);
    }
    if (!host_only.empty()) {
      device_.insert_after(device_end - 1, host_only + device_[device_end - 1].line_marker());
    }
  }

  // Whether a declaration that the device's pass lacks can stand beside the device's.
  bool is_wanted(const Declaration& extra, const std::vector<Declaration>& on_device) const {
    if (extra.function && extra.function->space == Space::device) return false;
    for (const Declaration& rival : on_device) {
      if (rival.is_matched ||
          std::ranges::find_first_of(rival.names, extra.names) == rival.names.end()) {
        continue;
      }
      require_unused_by_host(extra);
      return false;
    }
    return !host_.is(extra.begin, "static_assert");
  }

  void require_unused_by_host(const Declaration& differing) const {
    if (host_.is(differing.begin, "static_assert")) return;
    for (Index i = 0; i < host_.size(); ++i) {
      if (host_[i].in_system_header || (i >= differing.begin && i < differing.end)) continue;
      if (is_space_keyword(host_[i].text)) {
        if (const auto function = function_at(host_, i)) {
          i = (function->space == Space::device ? function->end : function->code) - 1;
        }
      } else if (std::ranges::count(differing.names, host_[i].text) != 0) {
        throw NotEmulated(host_[i].place(), "host code's use of " + std::string(host_[i].text) +
                                                ", whose declaration depends on __CUDA_ARCH__,");
      }
    }
  }

  void merge(const Declaration& device, const Declaration& host) {
    if (device.function && device.function->space == Space::device &&
        host.function->space != Space::device) {
      const Index keyword = find_word(device_, device.begin, device.end, "__device__");
      if (keyword != device.end) device_.replace(keyword, "__host__ __device__");
    }
    if (device.members != 0) {
      merge_scope(device.members + 1, device_.partner(device.members), host.members + 1,
                  host_.partner(host.members));
    } else if (device.function && device.function->has_body &&
               !is_same(*device.function, *host.function)) {
      // Constant evaluation cannot tell which side asks.
      if (find_word(host_, host.begin, host.function->code, "constexpr") != host.function->code) {
        if (host.function->space != Space::device) require_unused_by_host(host);
      } else {
        device_.splice(device.function->open, device.end, body(*device.function, *host.function));
      }
    }
  }

  bool is_same(const Function& device, const Function& host) const {
    return key_of(device_, device.open, device.end) == key_of(host_, host.open, host.end);
  }

  std::string body(const Function& device, const Function& host) const {
    if (host.space == Space::device || is_same(device, host)) {
      return device_.excerpt(device.open, device.end);
    }
    if (device.space != Space::host) {
      return "{ if (::kj::emulator::in_device_code()) " + device_.excerpt(device.open, device.end) +
             " else " + host_.excerpt(host.open, host.end) + " }";
    }
    const std::vector<Function> on_device = device_lambdas(device_, device);
    const std::vector<Function> on_host = device_lambdas(host_, host);
    if (on_device.size() != on_host.size()) {
      throw NotEmulated(host_[host.open].place(),
                        "a function whose device lambdas depend on __CUDA_ARCH__");
    }
    std::string text;
    Index copied = host.open;
    for (std::size_t i = 0; i < on_host.size(); ++i) {
      text += host_.excerpt(copied, on_host[i].open) + body(on_device[i], on_host[i]);
      copied = on_host[i].end;
    }
    return text + host_.excerpt(copied, host.end);
  }

  Tokens device_;
  const Tokens host_;
};

}  // namespace

bool depends_on_pass(std::string_view preprocessed) {
  // Only the line markers are read: a system header's ends in a flag of 3, or of 3 and 4.
  std::set<std::string_view> files;
  for (std::size_t at = 0; (at = preprocessed.find("\n# ", at)) != std::string_view::npos;) {
    ++at;
    const std::string_view marker = preprocessed.substr(at, preprocessed.find('\n', at) - at);
    const std::size_t open = marker.find('"') + 1;
    if (!marker.ends_with(" 3") && !marker.ends_with(" 4") && !marker.ends_with("//\"")) {
      files.insert(marker.substr(open, marker.rfind('"') - open));
    }
  }
  return std::ranges::any_of(files, [](std::string_view file) {
    return read_file(file).find("__CUDA_ARCH__") != std::string::npos;
  });
}

std::vector<std::string> host_only_headers(std::string_view device, std::string_view host) {
  const Tokens on_device(device), on_host(host);
  std::vector<std::string> headers;
  for (const Include& include : on_host.includes()) {
    if (include.is_system_header && include.is_from_users_file &&
        std::ranges::count(on_device.includes(), include.header, &Include::header) == 0) {
      headers.emplace_back(include.header);
    }
  }
  return headers;
}

std::string merge_passes(std::string_view device, std::string_view host) {
  return Merger(device, host).merged();
}

}  // namespace kj::emulator

#include "tools/triples/tensor_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tools/common/bad_input.h"

namespace rankmux::tools {
namespace {

// What a file of the wrong size may really be.
std::vector<std::string> Guesses(uint64_t bytes, const TriplesSize& job, int tensor) {
  const auto fits = [&](const TriplesSize& other, int which) {
    return other.DoublesOf(which) * sizeof(double) == bytes;
  };
  if (fits({job.no, job.nv, !job.is_complex}, tensor)) {
    return {job.is_complex ? "real numbers: leave out --complex"
                           : "complex numbers: add --complex"};
  }
  std::vector<std::string> guesses;
  for (int other = 0; other < RANKMUX_JHHHP; ++other) {
    if (fits(job, other)) guesses.push_back("--" + std::string(kTensorSpecs[other].name));
  }
  for (int n = 1; n <= TriplesSize::kMaxVirtual; ++n) {
    if (n <= TriplesSize::kMaxOccupied && fits({n, job.nv, job.is_complex}, tensor))
      guesses.push_back(absl::StrFormat("--no %d", n));
    if (fits({job.no, n, job.is_complex}, tensor)) guesses.push_back(absl::StrFormat("--nv %d", n));
  }
  if (job.DoublesOf(tensor) * sizeof(float) == bytes) guesses.emplace_back("single precision");
  return guesses;
}

// Fortran writes D for E, and no letter at all before an exponent of three digits.
bool ParseNumber(std::string_view word, double& number) {
  if (absl::SimpleAtod(word, &number)) return true;
  std::string text = absl::StrReplaceAll(word, {{"D", "E"}, {"d", "E"}});
  if (const size_t sign = text.find_last_of("+-"); sign != std::string::npos && sign > 0 &&
                                                   sign + 4 == text.size() &&
                                                   absl::ascii_isdigit(text[sign - 1]))
    text.insert(sign, "E");
  return absl::SimpleAtod(text, &number);
}

// A complex number is two, or (re,im).
std::deque<double> ReadNumbers(std::istream& file) {
  std::deque<double> numbers;
  int64_t line_number = 0;
  for (std::string line; std::getline(file, line);) {
    ++line_number;
    std::string_view text = absl::StripAsciiWhitespace(absl::StripPrefix(line, "\xef\xbb\xbf"));
    const bool is_pair = absl::ConsumePrefix(&text, "(") && absl::ConsumeSuffix(&text, ")");
    for (const std::string_view word :
         absl::StrSplit(text, absl::ByAnyChar(is_pair ? " \t," : " \t"), absl::SkipEmpty())) {
      if (!ParseNumber(word, numbers.emplace_back())) {
        throw BadInput(absl::StrFormat("line %d: \"%s\" is not a number", line_number,
                                       absl::CHexEscape(word.substr(0, 40))));
      }
    }
  }
  return numbers;
}

}  // namespace

TensorFile::TensorFile(const std::string& path, const TriplesSize& job, int tensor)
    : tensor_(static_cast<rankmux_tensor>(tensor)),
      flag_("--" + std::string(kTensorSpecs[tensor].name)) {
  try {
    storage_ = StorageOf(path, job, tensor);
  } catch (const std::runtime_error& error) {
    throw BadInput(flag_ + ": " + error.what());
  }
  try {
    Open(job, tensor);
  } catch (const Error& error) {
    throw BadInput(flag_ + ": " + storage_.elements.string() + ": " + error.what());
  }
}

void TensorFile::Open(const TriplesSize& job, int tensor) {
  std::error_code error;
  const uint64_t bytes = std::filesystem::file_size(storage_.elements, error);
  if (error)
    throw BadInput(error == std::errc::not_supported ? "it is no regular file" : error.message());
  file_.open(storage_.elements, std::ios::binary);
  if (!file_) throw BadInput(std::strerror(errno));

  const uint64_t doubles = job.DoublesOf(tensor);
  if (storage_.is_text) text_ = ReadNumbers(file_);
  const uint64_t found = storage_.is_text ? text_.size() * sizeof(double) : bytes;
  if (tensor <= RANKMUX_EA && found == (job.no + job.nv) * sizeof(double)) {
    std::vector<double> occupied(tensor == RANKMUX_EA ? job.no : 0);
    Read(occupied);
  } else if (found != doubles * sizeof(double)) {
    if (storage_.is_text)
      throw BadInput(absl::StrFormat("it has %d numbers, and needs %d", text_.size(), doubles));
    const std::vector<std::string> guesses = Guesses(bytes, job, tensor);
    throw BadInput(absl::StrFormat("it has %d bytes, but no = %d and nv = %d need %d%s%s", bytes,
                                   job.no, job.nv, doubles * sizeof(double),
                                   guesses.empty() ? "" : ". It would fit ",
                                   absl::StrJoin(guesses, ", or ")));
  }
}

void TensorFile::Read(std::span<double> values) {
  if (storage_.is_text) {
    std::copy_n(text_.begin(), values.size(), values.begin());
    text_.erase(text_.begin(), text_.begin() + std::ssize(values));
  } else if (!file_.read(reinterpret_cast<char*>(values.data()),
                         std::ssize(std::as_bytes(values)))) {
    throw BadInput(flag_ + ": " + storage_.elements.string() + ": it cannot be read to its end");
  }
}

}  // namespace rankmux::tools

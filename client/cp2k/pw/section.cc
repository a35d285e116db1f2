#include "client/cp2k/pw/section.h"

#include "client/cp2k/gfortran.h"
#include "client/cp2k/hooks.h"

namespace rankmux::cp2k::pw {
namespace {

template <class Value>
using Getter = Routine<Value(const void* section, const char* name, size_t length)>;

constexpr Getter<int> kInteger(Symbol::__input_section_types_MOD_section_get_ival);
constexpr Getter<double> kReal(Symbol::__input_section_types_MOD_section_get_rval);
constexpr Getter<Logical> kLogical(Symbol::__input_section_types_MOD_section_get_lval);
constexpr Getter<int> kKeywordIndex(Symbol::__input_section_types_MOD_section_get_keyword_index);
constexpr Routine<void(const void* section, Absent, Absent, Absent, const void** definition,
                       Absent)>
    kDescribe(Symbol::__input_section_types_MOD_section_vals_get);
constexpr Routine<const void*(const void* section, const char* name, Absent,
                              const Logical* may_be_null, size_t length)>
    kByName(Symbol::__input_section_types_MOD_section_vals_get_subs_vals);
constexpr Routine<const void*(const void* const* section, const int* number, Absent)> kByNumber(
    Symbol::__input_section_types_MOD_section_vals_get_subs_vals2);

std::optional<Section> IfAny(const void* native) {
  return native != nullptr ? std::optional(Section(native)) : std::nullopt;
}

}  // namespace

bool Section::IsAvailable() {
  return AllExist(kInteger, kReal, kLogical, kKeywordIndex, kDescribe, kByName, kByNumber);
}

bool Section::HasKeyword(std::string_view keyword) const {
  const void* definition = nullptr;
  kDescribe(native_, nullptr, nullptr, nullptr, &definition, nullptr);
  return kKeywordIndex(definition, keyword.data(), keyword.size()) > 0;
}

int Section::Integer(std::string_view keyword) const {
  return kInteger(native_, keyword.data(), keyword.size());
}

double Section::Real(std::string_view keyword) const {
  return kReal(native_, keyword.data(), keyword.size());
}

bool Section::IsTrue(std::string_view keyword) const {
  return kLogical(native_, keyword.data(), keyword.size()) != 0;
}

std::optional<Section> Section::Subsection(std::string_view name) const {
  const Logical may_be_null = 1;
  return IfAny(kByName(native_, name.data(), nullptr, &may_be_null, name.size()));
}

std::optional<Section> Section::GivenSubsection(int number) const {
  return IfAny(kByNumber(&native_, &number, nullptr));
}

}  // namespace rankmux::cp2k::pw

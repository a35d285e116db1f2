#ifndef RANKMUX_CLIENT_CP2K_PW_SECTION_H_
#define RANKMUX_CLIENT_CP2K_PW_SECTION_H_

#include <optional>
#include <string_view>

namespace rankmux::cp2k::pw {

// A section of CP2K's input. CP2K aborts if it is asked for a keyword that it does not have.
class Section {
 public:
  static bool IsAvailable();

  explicit Section(const void* native) : native_(native) {}
  bool operator==(const Section&) const = default;

  bool HasKeyword(std::string_view keyword) const;
  int Integer(std::string_view keyword) const;
  double Real(std::string_view keyword) const;
  bool IsTrue(std::string_view keyword) const;

  // Empty if this CP2K has none of that name.
  std::optional<Section> Subsection(std::string_view name) const;

  // One of those that the input has, counted from one. Empty past the last.
  std::optional<Section> GivenSubsection(int number) const;

 private:
  const void* native_;
};

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_SECTION_H_

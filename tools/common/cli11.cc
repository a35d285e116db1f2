// The parser's code, compiled once here and not in the file of every verb.

// clang-format off
#include "CLI/CLI.hpp"
// clang-format on
#include "CLI/impl/App_inl.hpp"
#include "CLI/impl/Argv_inl.hpp"
#include "CLI/impl/Config_inl.hpp"
#include "CLI/impl/Encoding_inl.hpp"
#include "CLI/impl/ExtraValidators_inl.hpp"
#include "CLI/impl/Formatter_inl.hpp"
#include "CLI/impl/Option_inl.hpp"
#include "CLI/impl/Split_inl.hpp"
#include "CLI/impl/StringTools_inl.hpp"
#include "CLI/impl/TypeTools_inl.hpp"
#include "CLI/impl/Validators_inl.hpp"

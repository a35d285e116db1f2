// Every kind takes its operands from a segment or from a slice of an array, with the same result.

#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/random_values.h"
#include "kernels/backend/reference_backend.h"
#include "kernels/grid/problem.h"
#include "kernels/multiply/task.h"
#include "server/session/test_client.h"

namespace rankmux::server {
namespace {

using absl::StrCat;
using absl::StrFormat;
using Values = std::vector<double>;
using ::testing::ElementsAre;

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

enum class Place : uint8_t { kSegment, kArray };

// Each of these helpers returns or takes a v1::Region in text format.
class OperandsTest : public testing::Test {
 protected:
  template <class T>
  std::string InSegment(const std::vector<T>& values) {
    const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                                 values.size() * sizeof(T));
    const uint64_t segment = client_.Make(StrFormat("create_segment { bytes: %d }", bytes.size()));
    client_.Make(
        StrFormat("write_segment { segment: %d data: '%s' }", segment, absl::CEscape(bytes)));
    return StrFormat("{ segment: %d bytes: %d }", segment, bytes.size());
  }

  uint64_t NewArray(const Values& values) {
    return client_.Make(
        StrFormat("create_array { length: %d values %s }", values.size(), InSegment(values)));
  }

  static std::string Slice(uint64_t array, uint64_t first, uint64_t count) {
    return StrFormat("{ array: %d offset: %d bytes: %d }", array, 8 * first, 8 * count);
  }

  // In an array, the values have a neighbour on each side.
  std::string Put(Place place, Values values) {
    if (place == Place::kSegment) return InSegment(values);
    values.insert(values.begin(), -7);
    values.push_back(-7);
    return Slice(NewArray(values), 1, values.size() - 2);
  }

  Values Get(const std::string& region, size_t count) {
    const uint64_t copy =
        client_.Make(StrFormat("create_array { length: %d values %s }", count, region));
    const std::string out = InSegment(Values(count));
    client_.Make(StrFormat("read_array { array: %d values %s }", copy, out));
    const std::string bytes = client_.Ask(StrCat("read_segment { region ", out, " }")).data();
    Values values(count);
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  // Of s functions on a grid of 4 x 4 x 4 points.
  uint64_t NewTaskList(int tasks) {
    const std::string records =
        tasks > 0 ? InSegment(std::vector<grid::Task>(tasks, {.radius = 1.5})) : "{}";
    return client_.Make(StrFormat(
        R"(create_task_list { orthorhombic: true
             levels { npts_global: [4, 4, 4] npts_local: [4, 4, 4] shift_local: [0, 0, 0]
                      border_width: [0, 0, 0] dh: [1, 0, 0, 0, 1, 0, 0, 0, 1]
                      dh_inv: [1, 0, 0, 0, 1, 0, 0, 0, 1] }
             kinds { nsgf: 1 maxco: 1 maxpgf: 1 sets %s sphi %s zet %s }
             atom_positions %s atom_kinds %s block_offsets %s tasks %s })",
        InSegment<int32_t>({0, 0, 1, 1, 0}), InSegment<double>({1}), InSegment<double>({1}),
        InSegment<double>({2, 2.1, 2}), InSegment<int32_t>({0}), InSegment<int64_t>({0}), records));
  }

  std::string OneProduct() { return InSegment<multiply::Task>({{.m = 2, .n = 1, .k = 1}}); }

  ReferenceBackend backend_;
  Service service_{"reference", backend_, {}};
  TestClient client_{service_, 1 << 16};
};

TEST_F(OperandsTest, GridCallsGiveTheSameFromBothPlaces) {
  const uint64_t list = NewTaskList(1);
  const auto compute = [&](Place in, Place out) {
    const std::string pab = Put(in, {2}), density = Put(out, Values(66, -1));
    const std::string hab = Put(out, {-1}), forces = Put(out, {-1, -1, -1});
    client_.Make(
        StrFormat("collocate { task_list: %d func: 100 pab %s grids %s }", list, pab, density));
    client_.Make(StrFormat("integrate { task_list: %d grids %s pab %s hab %s forces %s }", list,
                           Put(in, RandomValues(1, 64)), pab, hab, forces));
    return std::vector{Get(density, 66), Get(hab, 1), Get(forces, 3)};
  };
  const std::vector<Values> expected = compute(Place::kSegment, Place::kSegment);
  EXPECT_NEAR(expected[0][(2 * 4 + 2) * 4 + 2], 2 * std::exp(-0.02), 1e-14);
  EXPECT_EQ(expected[0].back(), 0);
  EXPECT_EQ(compute(Place::kArray, Place::kSegment), expected);
  EXPECT_EQ(compute(Place::kSegment, Place::kArray), expected);
  EXPECT_EQ(compute(Place::kArray, Place::kArray), expected);
}

TEST_F(OperandsTest, AnEmptyListZeroesItsSliceAndNothingElse) {
  const uint64_t array = NewArray(Values(66, 5));
  client_.Make(StrFormat("collocate { task_list: %d func: 100 grids %s }", NewTaskList(0),
                         Slice(array, 1, 64)));
  Values expected(66, 0);
  expected.front() = expected.back() = 5;
  EXPECT_EQ(Get(Slice(array, 0, 66), 66), expected);
}

TEST_F(OperandsTest, MultiplyTakesEachOperandFromEitherPlace) {
  for (int places = 0; places < 8; ++places) {
    const auto place = [&](int operand) { return static_cast<Place>(places >> operand & 1); };
    const std::string c = Put(place(2), {100, 200});
    client_.Make(StrFormat("multiply { alpha: 2 a_values %s b_values %s c_values %s tasks %s }",
                           Put(place(0), {3, 4}), Put(place(1), {5}), c, OneProduct()));
    EXPECT_THAT(Get(c, 2), ElementsAre(130, 240)) << places;
  }
}

TEST_F(OperandsTest, SlicesOfOneArrayMustNotOverlapTheProduct) {
  const uint64_t array = NewArray({3, 4, 5, 0, 0});
  const auto multiply = [&](const std::string& b, const std::string& c) {
    return client_.Ask(StrFormat("multiply { alpha: 1 a_values %s %s c_values %s tasks %s }",
                                 Slice(array, 0, 2), b, c, OneProduct()));
  };
  const std::string b = "b_values " + Slice(array, 2, 1);
  EXPECT_THAT(multiply(b, Slice(array, 2, 2)), IsRefused(kInvalid, "overlaps"));
  EXPECT_THAT(multiply(StrCat("b: ", array), Slice(array, 3, 2)), IsRefused(kInvalid, "overlaps"));
  EXPECT_THAT(multiply(StrCat("b: ", array, " ", b), Slice(array, 3, 2)),
              IsRefused(kInvalid, "both"));
  EXPECT_THAT(multiply(b, Slice(array, 3, 1)), IsRefused(kInvalid, "lies outside c"));
  EXPECT_EQ(multiply(b, Slice(array, 3, 2)).code(), 0);
  EXPECT_THAT(Get(Slice(array, 0, 5), 5), ElementsAre(3, 4, 5, 15, 20));
}

TEST_F(OperandsTest, TensorsAreWrittenInOrderFromEitherPlace) {
  const auto energy = [&](Place place) {
    const uint64_t tensors = client_.Make("create_tensors { no: 2 nv: 2 }");
    const std::vector<Values> inputs = {{-2, -1},
                                        {1, 2},
                                        RandomValues(1, 4),
                                        RandomValues(2, 16),
                                        RandomValues(3, 16),
                                        RandomValues(4, 16),
                                        RandomValues(5, 16)};
    std::vector<std::string> writes;
    writes.reserve(std::size(inputs));
    for (const Values& values : inputs) {
      writes.push_back(StrFormat("write_tensor { tensors: %d tensor: %d values %s }", tensors,
                                 writes.size(), Put(place, values)));
    }
    for (const std::string& write : writes) client_.Send(write);
    client_.Make(StrFormat("seal_tensors { tensors: %d }", tensors));
    return client_.Ask(StrFormat("triples { tensors: %d }", tensors)).triples().energy();
  };
  EXPECT_NE(energy(Place::kSegment), 0);
  EXPECT_EQ(energy(Place::kArray), energy(Place::kSegment));
}

TEST_F(OperandsTest, ASliceIsCheckedAgainstTheLengthAtItsTurn) {
  const uint64_t array = NewArray({1, 2});
  const auto shift = [&](int first) {
    return StrFormat("write_array { array: %d offset: 0 values %s }", array,
                     Slice(array, first, 2));
  };
  const uint64_t early = client_.Send(shift(1));
  client_.Send(StrFormat("grow_array { array: %d length: 3 }", array));
  client_.Make(shift(1));
  EXPECT_THAT(
      client_.Await(early),
      IsRefused(kInvalid, "values: 2 values at offset 1 lie outside the array, which has 2"));
  EXPECT_THAT(Get(Slice(array, 0, 3), 3), ElementsAre(2, 0, 0));
}

TEST_F(OperandsTest, BadSlicesAreRefusedByName) {
  const uint64_t array = NewArray({1, 2});
  const auto copy = [&](const std::string& fields) {
    return client_.Ask(
        StrFormat("create_array { length: 2 values { array: %d %s } }", array, fields));
  };
  EXPECT_THAT(copy("bytes: 12"), IsRefused(kInvalid, "not whole doubles"));
  EXPECT_THAT(copy("offset: 4 bytes: 8"), IsRefused(kInvalid, "not whole doubles"));
  EXPECT_THAT(copy(StrCat("bytes: ", -8ULL)), IsRefused(kInvalid, "exceed the limit"));
  EXPECT_THAT(copy(StrCat("offset: ", -8ULL, " bytes: 16")),
              IsRefused(kInvalid, "outside the array"));
  EXPECT_THAT(copy("segment: 1 bytes: 8"), IsRefused(kInvalid, "both a segment and an array"));
  EXPECT_THAT(client_.Ask(StrCat("create_array { values ", Slice(array + 99, 0, 1), " }")),
              IsRefused(absl::StatusCode::kNotFound, "values: handle"));
  EXPECT_THAT(client_.Ask(StrCat("create_task_list { tasks ", Slice(array, 0, 1), " }")),
              IsRefused(kInvalid, "tasks names an array, and must lie in a segment"));
}

}  // namespace
}  // namespace rankmux::server

// Arrays and block products through the client library and a real daemon.

#include <algorithm>
#include <random>
#include <thread>
#include <vector>

#include "rankmux/client.h"
#include "rankmux/grpc.h"
#include "tests/support/client_errors.h"
#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

using Doubles = std::vector<double>;
using Tasks = std::vector<rankmux_multiply_task>;

Array Upload(const Client& client, const Doubles& values, size_t offset = 0) {
  Array array = client.CreateArray(offset + values.size());
  array.Write(values, offset);
  return array;
}

Doubles Download(const Array& array, size_t count, size_t offset = 0) {
  Doubles values(count, -1);
  array.Read(values, offset);
  return values;
}

class MultiplyTest : public ::testing::TestWithParam<std::string> {
 protected:
  Client Connect() const {
    return (GetParam() == "grpc" ? ConnectGrpc : Client::Connect)(daemon_.directory());
  }

  RunningDaemon daemon_;
  const Client client_ = Connect();

  // A is 2 x 2 and B is 1 x 2, so that the task adds (1 * 5 + 3 * 6, 2 * 5 + 4 * 6).
  const Array a_ = Upload(client_, {1, 2, 3, 4}), b_ = Upload(client_, {5, 6}),
              c_ = Upload(client_, {100, 200});
  const Tasks one_ = {{2, 1, 2}};
};

INSTANTIATE_TEST_SUITE_P(, MultiplyTest, ::testing::Values("shm", "grpc"),
                         [](const auto& info) { return info.param; });

// Four threads stream random batches to one accumulator, which grows under them.
void BeRank(const Client& client, int rank) {
  constexpr int kThreads = 4, kBatches = 6, kTasks = 400, kPack = 5000;
  constexpr int64_t kStride = 1600;
  std::mt19937 random(rank);
  const auto draw = [&](int most) { return static_cast<int>(random() % (most + 1)); };
  Doubles a(kPack), b(kPack), expected(2 * kBatches * kStride);
  for (Doubles* pack : {&a, &b}) std::ranges::generate(*pack, [&] { return draw(8) - 4; });

  std::vector<Tasks> batches(size_t{kThreads} * kBatches);
  for (size_t i = 0; i < batches.size(); ++i) {
    while (batches[i].size() < kTasks) {
      const int block = draw(1) == 0 ? 0 : draw(static_cast<int>(2 * (i % kBatches) + 1));
      const int m = 1 + (rank + 13 * block) % 40, n = 1 + (5 * rank + 7 * block) % 40,
                k = 1 + draw(12);
      const auto& task = batches[i].emplace_back(m, n, k, 0, draw(kPack - m * k),
                                                 draw(kPack - n * k), block * kStride);
      for (int64_t e = 0; e < int64_t{m} * n * k; ++e) {
        const int64_t row = e % m, column = e / m % n, l = e / m / n;
        expected[task.offset_c + column * m + row] +=
            2 * a[task.offset_a + l * m + row] * b[task.offset_b + l * n + column];
      }
    }
  }

  const Array pack_a = Upload(client, a), pack_b = Upload(client, b), c = client.CreateArray(0);
  std::vector<std::vector<Request>> requests(kThreads);
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([&, thread] {
        for (int i = 0; i < kBatches; ++i) {
          c.Grow(kStride * 2 * (i + 1));
          requests[thread].push_back(
              c.MultiplyAsync(2, pack_a, pack_b, batches[thread * kBatches + i]));
        }
      });
    }
  }
  EXPECT_EQ(Download(c, expected.size()), expected) << "rank " << rank;
  for (auto& of_thread : requests) std::ranges::for_each(of_thread, &Request::Wait);
}

TEST_P(MultiplyTest, EightRanksOfFourThreadsAreExact) {
  std::vector<std::jthread> ranks(8);
  for (int rank = 0; rank < 8; ++rank) ranks[rank] = std::jthread(BeRank, Connect(), rank);
}

TEST_P(MultiplyTest, AnArraySeesItsCallsInOrder) {
  std::vector<Request> requests;
  requests.reserve(102);
  for (int i = 0; i < 100; ++i) requests.push_back(c_.MultiplyAsync(1, a_, b_, one_));
  b_.Write(Doubles{1, 0});
  requests.push_back(c_.MultiplyAsync(-1, a_, b_, one_));
  const Array product = client_.CreateArray(1);
  requests.push_back(product.MultiplyAsync(1, c_, b_, Tasks{{1, 1, 2}}));
  EXPECT_EQ(Download(product, 1), Doubles{2399});
  EXPECT_EQ(Download(c_, 2), (Doubles{2399, 3598}));
}

TEST_P(MultiplyTest, BatchesInFlightKeepTheirPacks) {
  Request request = c_.MultiplyAsync(1, Upload(client_, {1, 1, 1, 1}), b_, one_);
  request.Wait();
  EXPECT_EQ(Download(c_, 2), (Doubles{111, 211}));
}

TEST_P(MultiplyTest, OffsetsBeyond32Bits) {
  constexpr int64_t kFar = (int64_t{1} << 32) / 2 + 3;
  try {
    const Array pack = Upload(client_, {1, 2, 3, 4, 5, 6}, kFar), c = Upload(client_, {1, 1}, kFar);
    c.Multiply(1, pack, pack, Tasks{{2, 1, 2, 0, kFar, kFar + 4, kFar}});
    EXPECT_EQ(Download(c, 3, kFar - 1), (Doubles{0, 24, 35}));
  } catch (const Error& error) {
    ASSERT_EQ(error.status(), RANKMUX_RESOURCE_EXHAUSTED) << error.what();
    GTEST_SKIP() << "the device has no room for two arrays of 16 GiB";
  }
}

TEST_P(MultiplyTest, ARefusedBatchCostsOnlyItself) {
  const Tasks bad = {one_[0], {2, 1, 3}};
  Request before = c_.MultiplyAsync(1, a_, b_, one_), refused = c_.MultiplyAsync(1, a_, b_, bad);
  c_.Multiply(1, a_, b_, one_);
  EXPECT_THAT([&] { refused.Wait(); }, Fails(RANKMUX_INVALID_ARGUMENT,
                                             "task 1: its 2 x 3 block at offset 0 lies outside a"));
  EXPECT_EQ(Download(c_, 2), (Doubles{146, 268}));
}

TEST_P(MultiplyTest, BadCallsNameTheirCause) {
  const auto invalid = [](const char* cause) { return Fails(RANKMUX_INVALID_ARGUMENT, cause); };
  EXPECT_THAT([&] { a_.Multiply(1, a_, b_, one_); }, invalid("c is the same array as a or b"));
  EXPECT_THAT([&] { c_.Multiply(1, a_, b_, Tasks(65537)); }, invalid("the limit is 65536"));
  EXPECT_THAT([&] { c_.Write(Doubles{1, 2}, 1); }, invalid("2 values at offset 1 lie outside"));
  EXPECT_THAT([&] { Download(c_, 2, SIZE_MAX); }, invalid("outside the array, which has 2"));
  EXPECT_THAT([&] { c_.Grow(SIZE_MAX); }, invalid("the limit is 68719476736"));
  // It needs 2^39 bytes, and on a GPU what the workers hold besides.
  const auto grow = [&] { c_.Grow(size_t{1} << 36); };
  const auto bytes_named = [](const Error& error) {
    const std::string text = error.what();
    return std::stod(text.substr(text.find_first_of("0123456789")));
  };
  EXPECT_THAT(grow, Fails(RANKMUX_RESOURCE_EXHAUSTED, " bytes"));
  EXPECT_THAT(grow, ::testing::Throws<Error>(::testing::ResultOf(
                        bytes_named, ::testing::DoubleNear(0x1p39 + 0x1p19, 0x1p19))));
  EXPECT_THAT([&] { c_.Multiply(1, Connect().CreateArray(4), b_, one_); },
              Fails(RANKMUX_STALE_HANDLE, "a: handle"));
  c_.Grow(1);
  c_.Multiply(1, a_, b_, {});
  EXPECT_EQ(Download(c_, 2), (Doubles{100, 200}));
}

}  // namespace
}  // namespace rankmux::testing

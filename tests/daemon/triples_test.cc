// Tensors and triples through the client library and a real daemon.

#include <array>
#include <cmath>
#include <csignal>
#include <optional>

#include "client/core/grpc_channel.h"
#include "proto/rankmux.grpc.pb.h"
#include "rankmux/client.h"
#include "rankmux/grpc.h"
#include "tests/support/client_errors.h"
#include "tests/support/endless_tensors.h"
#include "tests/support/loaded_case.h"

namespace rankmux::testing {
namespace {

class TriplesTest : public ::testing::TestWithParam<std::string> {
 protected:
  static Client Connect(const RunningDaemon& daemon) {
    return (GetParam() == "grpc" ? ConnectGrpc : Client::Connect)(daemon.directory());
  }

  static void ExpectPartByPart(const Tensors& tensors, const TriplesCase& job, uint64_t parts) {
    SCOPED_TRACE(job.folder);
    uint64_t next = 0;
    for (uint64_t part = 0; part < parts; ++part) {
      const rankmux_triples_result result = tensors.Triples({part, parts});
      ASSERT_EQ(result.first_tuple, next);
      EXPECT_NEAR(result.tuples, 1.0 * result.total_tuples / parts, 0.999);
      EXPECT_NEAR(result.energy, job.SumOfTuples(next, result.tuples), 1e-14);
      EXPECT_NEAR(result.energy_ct, job.with_ct() ? job.SumOfTuples(next, result.tuples, 1) : 0,
                  1e-14);
      next += result.tuples;
    }
    EXPECT_EQ(next, job.json["n_tuples"]);
  }

  RunningDaemon daemon_;
  const Client client_ = Connect(daemon_);
  const TriplesCase water_;
};

TEST_P(TriplesTest, WaterWholeAndInRanges) {
  const Tensors tensors = Sealed(client_, water_);
  const rankmux_triples_result whole = tensors.Triples();
  EXPECT_NEAR(whole.energy, water_.energy(), kTolerance);
  EXPECT_EQ(whole.tuples, 1311);
  EXPECT_EQ(whole.total_tuples, 1311);
  EXPECT_EQ(tensors.Triples().energy, whole.energy);
  EXPECT_NEAR(tensors.Triples({1, 2, 100, 400}).energy, water_.SumOfTuples(300, 200), 1e-14);
  EXPECT_EQ(tensors.Triples({.first_tuple = 1300, .max_tuples = UINT64_MAX}).tuples, 11);
  EXPECT_EQ(tensors.Triples({.first_tuple = 1311}).energy, 0);
  ExpectPartByPart(tensors, water_, 7);
}

TEST_P(TriplesTest, EveryCasePartByPart) {
  REQUIRE_FULL_DATA(data);
  const RunningDaemon reference({"--backend", "reference"});
  for (const TriplesCase& job : TriplesCase::AllIn(data / "triples")) {
    const Tensors tensors = Sealed(client_, job);
    for (const int parts : {1, 8, 61}) ExpectPartByPart(tensors, job, parts);
    if (GetParam() == "shm") ExpectPartByPart(Sealed(Connect(reference), job), job, 3);
  }
}

TEST_P(TriplesTest, ABudgetForcesStreamingOnAGpu) {
  const Tensors tensors = Sealed(client_, water_, 500'000);
  const rankmux_triples_result result = tensors.Triples();
  EXPECT_EQ(result.streamed != 0, client_.backend() != "cpu");
  EXPECT_LE(daemon_.Status()["device_bytes"], 500'000 + (1 << 20));  // The workers hold a little.
  EXPECT_NEAR(result.energy, water_.energy(), kTolerance);
  ExpectPartByPart(tensors, water_, 8);

  const RunningDaemon tight({"--device-memory", "1100kB"});
  const rankmux_triples_result other = Sealed(Connect(tight), water_).Triples();
  EXPECT_EQ(other.streamed, result.streamed);
  EXPECT_NEAR(other.energy, water_.energy(), kTolerance);
}

TEST_P(TriplesTest, EightRanksShareOneCopyThatOutlivesItsMaker) {
  std::optional<Tensors> first = Sealed(Connect(daemon_), water_);
  const double alone = first->Triples().energy;
  const uint64_t grant = first->Grant(), bytes = daemon_.Status()["device_bytes"];
  std::vector<Tensors> ranks;
  while (ranks.size() < 8) ranks.push_back(Connect(daemon_).OpenTensors(grant));
  EXPECT_THAT([&] { Check(rankmux_tensors_seal(client_.get(), first->handle())); },
              Fails(RANKMUX_STALE_HANDLE, "stale"));
  first.reset();
  EXPECT_EQ(daemon_.Status()["device_bytes"], bytes);

  std::array<rankmux_triples_result, 8> results = {};
  std::vector<Request> requests;
  requests.reserve(8);
  for (uint64_t i = 0; i < 8; ++i) requests.push_back(ranks[i].TriplesAsync({i, 8}, results.at(i)));
  double sum = 0;
  for (size_t i = 0; i < 8; ++i) {
    requests[i].Wait();
    sum += results.at(i).energy;
  }
  EXPECT_NEAR(sum, alone, 1e-17);

  ranks.clear();
  EXPECT_TRUE(Eventually([&] {
    rankmux_tensors opened = 0;
    const rankmux_status status = rankmux_tensors_open(client_.get(), grant, &opened);
    rankmux_tensors_free(client_.get(), opened);
    return status == RANKMUX_STALE_HANDLE;
  }));
}

TEST_P(TriplesTest, ALongJobShowsProgressMakesWayAndCanBeCancelled) {
  const RunningDaemon slow({"--backend", "reference"});
  const Tensors tensors = EndlessTensors(Connect(slow));
  rankmux_triples_result result = {.energy = 7};
  Request request = tensors.TriplesAsync({}, result);
  EXPECT_TRUE(Eventually([&] { return request.Progress() > 0; }));

  // The back end has one worker.
  const Client other = Connect(slow);
  other.CreateArray(1).Write(Doubles{1});
  EXPECT_NEAR(Sealed(other, water_).Triples({.max_tuples = 5}).energy, water_.SumOfTuples(0, 5),
              1e-14);
  EXPECT_LT(request.Progress(), 1);

  request.Cancel();
  EXPECT_THAT([&] { request.Wait(); }, Fails(RANKMUX_CANCELLED, "cancelled"));
  EXPECT_EQ(result.energy, 7);
  EXPECT_EQ(tensors.Triples({.max_tuples = 1}).tuples, 1);
}

TEST_P(TriplesTest, ADaemonThatIsTerminatedDoesNotFinishTheJobFirst) {
  RunningDaemon slow({"--backend", "reference"});
  rankmux_triples_result result = {};
  Request request = EndlessTensors(Connect(slow)).TriplesAsync({}, result);
  EXPECT_TRUE(Eventually([&] { return request.Progress() > 0; }));
  slow.process().Signal(SIGTERM);
  EXPECT_THAT(slow.process().Wait(), Succeeds());
  EXPECT_THAT([&] { request.Wait(); }, Fails(RANKMUX_UNAVAILABLE, "the daemon"));
}

TEST_P(TriplesTest, RefusesBadSizesAndWhatCannotFit) {
  const auto create = [&](rankmux_tensors_desc desc) {
    return [=, this] { client_.CreateTensors(desc); };
  };
  EXPECT_THAT(create({.no = 0, .nv = 5}),
              Fails(RANKMUX_INVALID_ARGUMENT, "no is 0, and must be in 1..1000"));
  EXPECT_THAT(create({.no = 5, .nv = -1}), Fails(RANKMUX_INVALID_ARGUMENT, "nv is -1"));
  EXPECT_THAT(create({.no = 5, .nv = 5, .row_major = 1 << 12}),
              Fails(RANKMUX_INVALID_ARGUMENT, "number is 12"));
  EXPECT_THAT(create({.no = 5, .nv = 5, .no_beta = 4}),
              Fails(RANKMUX_INVALID_ARGUMENT, "without is_open_shell"));
  EXPECT_THAT(create({.no = 5, .nv = 5, .is_open_shell = 1, .nv_beta = -1}),
              Fails(RANKMUX_INVALID_ARGUMENT, "nv_beta is -1"));
  EXPECT_THAT(create({.no = 5, .nv = 5, .with_ct = 1, .is_open_shell = 1}),
              Fails(RANKMUX_INVALID_ARGUMENT, "(cT) is for closed shells"));
  EXPECT_THAT(create({.no = 5, .nv = 5, .is_complex = 1, .naux = 9}),
              Fails(RANKMUX_INVALID_ARGUMENT, "must be real"));
  EXPECT_THAT(create({.no = 1000, .nv = 10000, .is_complex = 1, .with_ct = 1}),
              Fails(RANKMUX_RESOURCE_EXHAUSTED, "bytes of host memory (403"));
}

TEST_P(TriplesTest, WhatIsRefusedCanBeMended) {
  const Tensors tensors = Unsealed(client_, water_, 0, RANKMUX_TPH);
  const auto refused = [](const char* cause) { return Fails(RANKMUX_INVALID_ARGUMENT, cause); };
  const Doubles t1 = ReadDoubles(water_.File("Tph"));
  EXPECT_THAT([&] { tensors.Triples(); }, refused("not sealed"));
  EXPECT_THAT([&] { tensors.Grant(); }, refused("not sealed"));
  EXPECT_THAT([&] { tensors.Seal(); }, refused("Tph is missing"));
  EXPECT_THAT([&] { tensors.Write(RANKMUX_TPH, Doubles(96)); },
              refused("outside Tph, which has 95"));
  EXPECT_THAT([&] { tensors.Write(RANKMUX_TPH, Doubles(1), 1); }, refused("leaves a gap"));
  EXPECT_THAT([&] { tensors.Write(RANKMUX_JPPPH, t1); }, refused("(cT) was not asked for"));
  EXPECT_THAT([&] { tensors.Write(RANKMUX_LPH, t1); }, refused("naux is zero"));
  EXPECT_THAT([&] { tensors.WriteBlock(RANKMUX_TPH, RANKMUX_BETA, t1); },
              refused("Tph (beta) is given, but the shell is closed"));
  tensors.Write(RANKMUX_TPH, std::span(t1).first(10));
  EXPECT_THAT([&] { tensors.Seal(); }, refused("Tph is incomplete: it has 10 of its 95"));
  EXPECT_THAT([&] { tensors.Write(RANKMUX_TPH, (Doubles{0, INFINITY}), 9); },
              refused("Tph: element 10 is inf"));
  tensors.Write(RANKMUX_TPH, std::span(t1).subspan(10), 10);

  tensors.Write(RANKMUX_EI, Doubles{1}, 2);
  EXPECT_THAT([&] { tensors.Seal(); },
              refused("ei[2] = 1 must lie below the virtual energy ea[0]"));
  tensors.Write(RANKMUX_EI, ReadDoubles(water_.File("ei")));
  tensors.Seal();
  EXPECT_THAT([&] { tensors.Write(RANKMUX_TPH, t1); }, refused("are sealed"));
  EXPECT_THAT([&] { tensors.Triples(TriplesArgs(3, 3)); }, refused("part is 3"));
  EXPECT_THAT([&] { tensors.Triples({.first_tuple = 1312}); }, refused("there are 1311 tuples"));
  EXPECT_NEAR(tensors.Triples().energy, water_.energy(), kTolerance);
}

TEST_P(TriplesTest, AnEnergyThatOverflowsIsAnError) {
  const Tensors tensors = Unsealed(client_, water_);
  tensors.Write(RANKMUX_VPPPH, Doubles(1000, 1e300));
  tensors.Seal();
  EXPECT_THAT([&] { tensors.Triples(); }, Fails(RANKMUX_INVALID_ARGUMENT, "overflows"));
}

TEST(StockGrpcClient, GetsItsEnergyAfterClosingItsSideOfTheStream) {
  const RunningDaemon slow({"--backend", "reference"});
  const TriplesCase water;
  const Tensors tensors = Sealed(Client::Connect(slow.directory()), water);
  v1::Rankmux::Stub stub(client::DialGrpc(slow.directory().c_str()).channel);
  grpc::ClientContext context;
  const auto stream = stub.Session(&context);
  v1::Request request;
  v1::Reply reply;
  request.mutable_open_tensors()->set_grant(tensors.Grant());
  ASSERT_TRUE(stream->Write(request) && stream->Read(&reply));
  request.mutable_triples()->set_tensors(reply.handle());
  ASSERT_TRUE(stream->Write(request) && stream->WritesDone() && stream->Read(&reply));
  EXPECT_NEAR(reply.triples().energy(), water.energy(), kTolerance) << reply.message();
}

INSTANTIATE_TEST_SUITE_P(, TriplesTest, ::testing::Values("shm", "grpc"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace rankmux::testing

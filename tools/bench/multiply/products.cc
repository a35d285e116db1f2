#include "tools/bench/multiply/products.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "tools/bench/random.h"
#include "tools/common/bad_input.h"
#include "tools/common/ranks.h"

namespace rankmux::tools {
namespace {

// The block columns of a block row, ascending.
std::vector<int> ColumnsOf(const BandShape& shape, int row) {
  std::vector<int> columns(shape.band);
  for (int i = 0; i < shape.band; ++i)
    columns[i] = (row + i - shape.band / 2 + shape.blocks) % shape.blocks;
  std::ranges::sort(columns);
  return columns;
}

// cuSPARSE multiplies no block formats, so it gets the elements in compressed rows.
class Spgemm {
 public:
  Spgemm(const CudaPeer& cuda, const BandShape& shape)
      : cuda_(cuda), side_(int64_t{shape.blocks} * shape.size) {
    std::vector<int32_t> starts = {0}, columns;
    for (int row = 0; row < side_; ++row) {
      for (const int block : ColumnsOf(shape, row / shape.size)) {
        for (int y = 0; y < shape.size; ++y) columns.push_back(block * shape.size + y);
      }
      starts.push_back(static_cast<int32_t>(columns.size()));
    }
    Doubles values(columns.size());
    Randomize(values);
    operand_ = {cuda.Upload(starts), cuda.Upload(columns), cuda.Upload(values)};
    elements_ = std::ssize(values);
    result_[0] = cuda.Allocate<int32_t>(side_ + 1);
    library_.Check("cusparseCreate", &handle_);
  }

  // Only the first call allocates.
  void Multiply() {
    const auto a = Describe(operand_, elements_), c = Describe({result_[0]}, 0);
    void* made = nullptr;
    library_.Check("cusparseSpGEMM_createDescr", &made);
    const auto plan = Owning(made, "cusparseSpGEMM_destroyDescr");
    const double one = 1, zero = 0;
    const auto call = [&](const char* function, auto... more) {
      library_.Check(function, handle_, 0, 0, &one, a.get(), a.get(), &zero, c.get(), kDouble, 0,
                     plan.get(), more...);
    };
    for (size_t step = 0;
         const char* function : {"cusparseSpGEMM_workEstimation", "cusparseSpGEMM_compute"}) {
      size_t bytes = 0;
      call(function, &bytes, static_cast<void*>(nullptr));
      if (buffers_[step] == nullptr) buffers_[step] = cuda_.Allocate<std::byte>(bytes);
      call(function, &bytes, buffers_[step++].get());
    }
    int64_t rows = 0, columns = 0, elements = 0;
    library_.Check("cusparseSpMatGetSize", c.get(), &rows, &columns, &elements);
    if (result_[1] == nullptr)
      result_ = {result_[0], cuda_.Allocate<int32_t>(elements), cuda_.Allocate<double>(elements)};
    library_.Check("cusparseCsrSetPointers", c.get(), result_[0].get(), result_[1].get(),
                   result_[2].get());
    call("cusparseSpGEMM_copy");
  }

 private:
  static constexpr int kInt32 = 2, kDouble = 1;  // CUSPARSE_INDEX_32I and CUDA_R_64F.

  using Csr =
      std::array<std::shared_ptr<void>, 3>;  // The rows' starts, the columns and the values.

  std::shared_ptr<void> Owning(void* object, const char* destroy) const {
    return {object, [this, destroy](void* done) { library_.Call<int>(destroy, done); }};
  }

  std::shared_ptr<void> Describe(const Csr& arrays, int64_t elements) const {
    void* matrix = nullptr;
    library_.Check("cusparseCreateCsr", &matrix, side_, side_, elements, arrays[0].get(),
                   arrays[1].get(), arrays[2].get(), kInt32, kInt32, 0, kDouble);
    return Owning(matrix, "cusparseDestroySpMat");
  }

  const CudaPeer& cuda_;
  const Library library_{"libcusparse.so.12"};
  void* handle_ = nullptr;
  const int64_t side_;
  int64_t elements_ = 0;
  Csr operand_, result_;
  std::array<std::shared_ptr<void>, 2> buffers_;
};

}  // namespace

BandShape BandShape::Parse(const std::string& text) {
  constexpr double kMostValues = 1 << 30;
  const std::vector<std::string> words = absl::StrSplit(absl::AsciiStrToLower(text), 'x');
  BandShape shape = {};
  double percent = 0;
  if (words.size() != 3 || !absl::SimpleAtoi(words[0], &shape.blocks) ||
      !absl::SimpleAtoi(words[1], &shape.size) || !absl::SimpleAtod(words[2], &percent) ||
      shape.blocks < 1 || shape.size < 1 || !(percent > 0 && percent <= 100)) {
    throw BadInput("--products: " + text + " is not BLOCKSxSIZExPERCENT, such as 256x23x50");
  }
  shape.band = std::max(1, static_cast<int>(shape.blocks * percent / 100));
  if (1.0 * shape.blocks * shape.band * shape.size * shape.size > kMostValues)
    throw BadInput("--products: " + text + " has more than 2^30 values in a matrix");
  return shape;
}

SparseProduct BandShape::MakeProduct() const {
  const std::vector<int32_t> sizes(blocks, size);
  SparseProduct product = {sizes, sizes, sizes};
  product.options.alpha = 1;
  for (int row = 0; row < blocks; ++row) {
    for (const int column : ColumnsOf(*this, row)) product.a.blocks.push_back({row, column});
  }
  product.a.values.resize(product.a.blocks.size() * size * size);
  Randomize(product.a.values);
  product.b = product.a;
  return product;
}

nlohmann::json TimeProduct(const Client& client, const SparseProduct& product, int repeats) {
  const StagedProduct staged(client, product);
  nlohmann::json report;
  std::vector<double> times;
  for (int run = 0; run <= repeats; ++run) {
    const double start = Now();
    const SparseResult result = client.SparseMultiply(staged.desc());
    if (run > 0) times.push_back(Now() - start);
    report = {{"flops", result.flops},
              {"bytes", staged.bytes() + std::span(result.blocks).size_bytes() +
                            std::span(result.values).size_bytes()}};
  }
  std::ranges::sort(times);
  report["seconds"] = times[times.size() / 2];
  return report;
}

std::optional<double> DenseCublasSeconds(const CudaPeer& cuda, const BandShape& shape) try {
  const int side = shape.blocks * shape.size;
  const size_t elements = static_cast<size_t>(side) * side;
  const auto a = cuda.Allocate<double>(elements), b = cuda.Allocate<double>(elements),
             c = cuda.Allocate<double>(elements);
  const double one = 1, zero = 0;
  return cuda.Seconds([&] {
    cuda.Cublas("cublasDgemm_v2", 0, 0, side, side, side, &one, a.get(), side, b.get(), side, &zero,
                c.get(), side);
  });
} catch (const Error&) {
  return std::nullopt;
}

std::optional<double> CusparseSeconds(const CudaPeer& cuda, const BandShape& shape) try {
  Spgemm product(cuda, shape);
  return cuda.Seconds([&] { product.Multiply(); });
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace rankmux::tools

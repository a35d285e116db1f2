// The exported symbols. Each is a jump through a table, so a CP2K that the shim does not know gets
// its arguments untouched, whatever they are. Nothing runs until CP2K calls one of them.

#include "client/cp2k/interpose.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "client/cp2k/session.h"
#include "proto/job_directory.h"

namespace rankmux::cp2k {
namespace {

// In the order of the jumps below.
struct Table {
  Functions functions;
  void (*library_init)();
};

Table originals;
DbmHost dbm_host;

// The definition outside this library: in the program, with --wrap, or in any library, even one
// that an interpreter has loaded for itself.
template <class Function>
void Find(const char* name, Function*& function) {
  std::vector<std::string> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* names) {
        static_cast<std::vector<std::string>*>(names)->emplace_back(object->dlpi_name);
        return 0;
      },
      &objects);
  Dl_info shim = {}, found = {};
  dladdr(&originals, &shim);
  for (const std::string& object : objects) {
    void* handle = dlopen(object.empty() ? nullptr : object.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    void* symbol = dlsym(handle, name);
    dlclose(handle);
    if (dladdr(symbol, &found) == 0 || found.dli_fbase == shim.dli_fbase) continue;
    function = reinterpret_cast<Function*>(symbol);
    return;
  }
}

std::string Version() {
  void (*get_version)(char*, int) = nullptr;
  Find("cp2k_get_version", get_version);
  std::array<char, 256> text = {};
  if (get_version == nullptr) return "a CP2K that tells no version";
  get_version(text.data(), text.size());
  return text.data();
}

bool OpensGpu() {
  int (*device_count)() = nullptr;
  Find("offload_get_device_count", device_count);
  return device_count != nullptr && device_count() > 0;
}

bool PrepareDbm(const Release& release) {
  const std::string wanted = wire::Variable("RANKMUX_DBM").value_or("auto");
  const std::optional<dbm::Layout> layout = dbm::Layout::Of(release);
  if (wanted == "none" || !layout) return false;
  dbm_host = {.layout = *layout, .offloads_all = wanted == "all"};
  Find("dbm_shard_allocate_promised_blocks", dbm_host.allocate_promised);
  Find("omp_get_num_threads", dbm_host.num_threads);
  const Functions& own = originals.functions;
  return dbm_host.allocate_promised != nullptr && own.next_tick != nullptr &&
         own.process_batch != nullptr;
}

Table Decide() {
  Functions& own = originals.functions;
  Find("offload_create_buffer", own.create_buffer);
  Find("offload_free_buffer", own.free_buffer);
  Find("grid_cpu_create_task_list", own.create_list);
  Find("grid_cpu_free_task_list", own.free_list);
  Find("grid_cpu_collocate_task_list", own.collocate);
  Find("grid_cpu_integrate_task_list", own.integrate);
  Find("dbm_comm_iterator_next", own.next_tick);
  Find("dbm_multiply_cpu_process_batch", own.process_batch);
  Find("grid_library_init", originals.library_init);
  ++Ledger::OfThisProcess().cp2k_ranks;

  Table table = originals;
  const std::string version = Version();
  if (!Release(version).IsKnown()) {
    Tell(Ledger::Notice::kVersion, "this is " + version + ", and the shim knows " + kKnownReleases,
         "CP2K does the work itself");
    return table;
  }
  table.functions = {CreateSharedBuffer,  FreeSharedBuffer,    CreateServedList, FreeServedList,
                     CollocateServedList, IntegrateServedList, own.next_tick,    own.process_batch};
  if (OpensGpu()) {
    Tell(Ledger::Notice::kOpensGpu, "this CP2K opens the GPU itself, once for each rank",
         "rankmux gets only the grid work of `&GRID BACKEND CPU`, and a CPU-only build suits it "
         "better");
    table.functions.create_buffer = own.create_buffer;  // They have a device part.
    table.functions.free_buffer = own.free_buffer;
  } else if (PrepareDbm(Release(version))) {
    table.functions.next_tick = NextServedTick;
    table.functions.process_batch = ProcessServedBatch;
  }
  return table;
}

}  // namespace

const Functions& Originals() { return originals.functions; }

const DbmHost& Dbm() { return dbm_host; }

extern "C" [[gnu::used, gnu::visibility("hidden")]] void* rankmux_jump_target(
    size_t index) noexcept {
  static const auto targets =
      std::bit_cast<std::array<void*, sizeof(Table) / sizeof(void*)>>(Decide());
  if (targets[index] != nullptr) return targets[index];
  std::fputs(
      "rankmux: this program hides CP2K's own functions; relink it without --exclude-libs or "
      "a version script\n",
      stderr);
  std::exit(1);
}

}  // namespace rankmux::cp2k

#ifndef __x86_64__
#error "the jumps of the CP2K shim are written for x86-64"
#endif

// The second name of each is for programs that were linked with cp2k-wrap.flags.
asm(R"(
  .pushsection .text
  .set index, 0
  .irp name, offload_create_buffer, offload_free_buffer, grid_cpu_create_task_list, grid_cpu_free_task_list, grid_cpu_collocate_task_list, grid_cpu_integrate_task_list, dbm_comm_iterator_next, dbm_multiply_cpu_process_batch, grid_library_init
    .globl \name, __wrap_\name
    .type \name, @function
    .type __wrap_\name, @function
    \name: __wrap_\name:
    mov $index, %r11d
    jmp .Ljump
    .set index, index + 1
  .endr

.Ljump:  # Keeps every register that can hold an argument.
  .irp r, r11, rdi, rsi, rdx, rcx, r8, r9
    push %\r
  .endr
  sub $128, %rsp
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16*\n(%rsp)
  .endr
  mov %r11, %rdi
  call rankmux_jump_target
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16*\n(%rsp), %xmm\n
  .endr
  add $128, %rsp
  .irp r, r9, r8, rcx, rdx, rsi, rdi, r11
    pop %\r
  .endr
  jmp *%rax
  .popsection
)");

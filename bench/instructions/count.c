// A plugin for qemu 7.2 that counts the instructions of each translated block. Debian ships no
// header for plugins, so this declares the little that it needs.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct block;
typedef uint64_t word;
typedef void on_syscall(word, unsigned, int64_t, word, word, word, word, word, word, word, word);
size_t qemu_plugin_tb_n_insns(const struct block*);
word qemu_plugin_tb_vaddr(const struct block*);
void qemu_plugin_register_vcpu_tb_trans_cb(word, void (*)(word, struct block*));
void qemu_plugin_register_vcpu_tb_exec_inline(struct block*, int operation, void*, word);
void qemu_plugin_register_vcpu_syscall_cb(word, on_syscall*);

int qemu_plugin_version = 1;

// A system call with this first argument ends a stretch. See `mark` in calls.py.
enum { kMark = 0x6d697877, kAdd = 0, kMaxBlocks = 1 << 22 };

static struct {
  word address, count;
} blocks[kMaxBlocks];
static size_t used;

static void translated(word id, struct block* block) {
  if (used == kMaxBlocks) abort();
  blocks[used].address = qemu_plugin_tb_vaddr(block);
  qemu_plugin_register_vcpu_tb_exec_inline(block, kAdd, &blocks[used++].count,
                                           qemu_plugin_tb_n_insns(block));
}

// Writes the counts since the last mark, as pairs of address and count.
static void called(word id, unsigned cpu, int64_t number, word first, word a2, word a3, word a4,
                   word a5, word a6, word a7, word a8) {
  if (first != kMark) return;
  FILE* out = fopen(getenv("COUNTS_FILE"), "wb");
  fwrite(blocks, sizeof *blocks, used, out);
  fclose(out);
  for (size_t i = 0; i < used; ++i) blocks[i].count = 0;
}

int qemu_plugin_install(word id, const void* info, int argc, char** argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
  qemu_plugin_register_vcpu_syscall_cb(id, called);
  return 0;
}

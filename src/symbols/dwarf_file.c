#include "symbols/dwarf_file.h"

#include <libdeflate.h>
#include <zstd.h>

#include "symbols/section_cache.h"

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
#define MOST_EXPANSION 32768   /* 4 bytes of zstd can stand for 128 KiB; zlib reaches less */

static const char *const section_names[DWARF_SECTION_COUNT] = {
    [DWARF_ABBREVIATIONS] = "debug_abbrev",
    [DWARF_ADDRESSES] = "debug_addr",
    [DWARF_INFO] = "debug_info",
    [DWARF_LINE] = "debug_line",
    [DWARF_LINE_STRINGS] = "debug_line_str",
    [DWARF_RANGES] = "debug_ranges",
    [DWARF_RANGE_LISTS] = "debug_rnglists",
    [DWARF_STRINGS] = "debug_str",
    [DWARF_STRING_OFFSETS] = "debug_str_offsets",
    [DWARF_UNIT_RANGES] = "debug_aranges",
};

/* Old toolchains name a compressed section `.zdebug_…`. libdw inflates those itself. */
static enum dwarf_section section_of_name(const char *name)
{
    enum dwarf_section section = 0;
    while (section < DWARF_SECTION_COUNT &&
           !g_str_equal(name + strspn(name, ".z"), section_names[section]))
        section++;
    return section;
}

static bool inflate_zlib(void *bytes, size_t size, struct cursor packed)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater && libdeflate_zlib_decompress(inflater, packed.at, cursor_left(&packed),
                                                       bytes, size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

static bool inflate_zstd(void *bytes, size_t size, struct cursor packed)
{
    return ZSTD_decompress(bytes, size, packed.at, cursor_left(&packed)) == size;
}

static GBytes *inflate(bool (*method)(void *, size_t, struct cursor), size_t size,
                       struct cursor packed)
{
    g_autofree void *bytes = g_try_malloc(size);
    if (!bytes || !method(bytes, size, packed))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

/* A zlib stream ends with the checksum of its plain bytes. */
static GBytes *inflate_zlib_or_recall(const char *build_id, size_t size, struct cursor packed)
{
    struct cursor trailer = packed;
    cursor_take(&trailer, cursor_left(&trailer) - 4);
    struct section_key key = {build_id, size, be32toh((uint32_t)cursor_unsigned(&trailer, 4))};
    GBytes *bytes = section_cache_load(&key);
    if (!bytes && (bytes = inflate(inflate_zlib, size, packed)))
        section_cache_store(&key, g_bytes_get_data(bytes, NULL));
    return bytes;
}

/* Puts the plain bytes in place of the compressed ones, in libelf's picture of the file. */
static GBytes *inflate_section(Elf *elf, Elf_Scn *section, const char *build_id)
{
    GElf_Chdr header;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !gelf_getchdr(section, &header) || header.ch_size / MOST_EXPANSION > data->d_size)
        return NULL;
    struct cursor packed = cursor_over(data->d_buf, data->d_size);
    cursor_take(&packed, gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT));
    GBytes *bytes = NULL;
    if (header.ch_type == ELFCOMPRESS_ZLIB)
        bytes = inflate_zlib_or_recall(build_id, header.ch_size, packed);
    else if (header.ch_type == COMPRESSED_WITH_ZSTD)
        bytes = inflate(inflate_zstd, header.ch_size, packed);
    if (bytes) {
        data->d_buf = (void *)g_bytes_get_data(bytes, &data->d_size);
        data->d_type = ELF_T_BYTE;
    }
    return bytes;
}

/*
 * libdw passes over a section of type SHT_NOBITS. That also keeps it from following
 * `.gnu_debugaltlink`, which it would do without checking what it opens.
 */
static void prepare_section(struct dwarf_file *file, const struct elf_file *source, size_t index)
{
    Elf_Scn *section = elf_getscn(file->elf, index);
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type == SHT_STRTAB)
        return;
    enum dwarf_section role = section_of_name(source->sections[index].name);
    bool usable = role < DWARF_SECTION_COUNT && !file->sections[role];
    if (usable && header.sh_flags & SHF_COMPRESSED)
        usable = (file->inflated[role] = inflate_section(file->elf, section, source->build_id));
    if (usable)
        file->sections[role] = section;
    else
        header.sh_type = SHT_NOBITS;
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

/*
 * dwz can make a shared file of strings alone, and libdw refuses one that has neither units nor
 * lines. So in our private copy the build id's note poses as a line table, which nothing refers to.
 */
static void add_stand_in_lines(struct dwarf_file *file, const struct elf_file *source)
{
    Elf_Scn *note = elf_getscn(file->elf, elf_ndxscn(elf_file_section_of_type(source, SHT_NOTE)));
    GElf_Shdr header;
    size_t names;
    if (!gelf_getshdr(note, &header) || elf_getshdrstrndx(file->elf, &names) != 0)
        return;
    char *name = elf_strptr(file->elf, names, header.sh_name);
    if (g_strcmp0(name, ".note.gnu.build-id") != 0)
        return;
    g_strlcpy(name, ".debug_line", strlen(name));
    header.sh_type = SHT_PROGBITS;
    gelf_update_shdr(note, &header);
}

/* libdw trusts that the last string of a section ends inside it. */
static bool strings_are_closed(const struct dwarf_file *file, enum dwarf_section section)
{
    struct cursor strings = dwarf_file_section(file, section);
    return !cursor_left(&strings) || strings.end[-1] == '\0';
}

struct dwarf_file *dwarf_file_new(const struct elf_file *source)
{
    OWNED(dwarf_file) file = g_new0(struct dwarf_file, 1);
    file->is_fetched = source->is_fetched;
    file->elf = elf_begin(source->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (!file->elf)
        return NULL;
    for (size_t i = 1; i < source->section_count; i++)
        prepare_section(file, source, i);
    if (!file->sections[DWARF_INFO] && !file->sections[DWARF_LINE])
        add_stand_in_lines(file, source);
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!file->dwarf || !strings_are_closed(file, DWARF_STRINGS) ||
        !strings_are_closed(file, DWARF_LINE_STRINGS))
        return NULL;
    return g_steal_pointer(&file);
}

void dwarf_file_free(struct dwarf_file *file)
{
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    for (int i = 0; i < DWARF_SECTION_COUNT; i++)
        g_bytes_unref(file->inflated[i]);
    g_free(file);
}

struct cursor dwarf_file_section(const struct dwarf_file *file, enum dwarf_section section)
{
    return elf_section_bytes(file ? file->sections[section] : NULL);
}

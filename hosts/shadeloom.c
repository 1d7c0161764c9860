/* See shadeloom.h. A refusal jumps straight back to the public call, so all that is acquired is
 * first recorded in the host, from where it is released. */
#define _XOPEN_SOURCE 700
#include "shadeloom.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, MOST_BYTES = 1 << 28, MOST_COUNT = 0x7FFFF000, MOST_BINDINGS = 256 };
enum { MOST_UNIFORM_BYTES = 32764, MOST_DEPTH = 100, MOST_REPEATS = 16, MOST_PATH = 4096 };

typedef struct Json {
    char kind; /* '{', '[', '"', or '0' for a number or a boolean */
    const char *key, *text;
    double number;
    size_t count;
    struct Json *first, *next;
} Json;

typedef struct Block { struct Block* next; max_align_t data[]; } Block;
typedef struct { const Json* record; double* scalars; size_t count; int is_set, is_given; } Parameter;
typedef struct Gpu Gpu;           /* The part for each API defines these two, */
typedef struct Pipeline Pipeline; /* and the functions named gpu_. */
typedef ShadeloomMemory Memory;
typedef struct { const Json* code; Pipeline* pipeline; Memory* tables; } Program;

typedef struct {
    const char* name;
    void* uniforms;
    size_t uniform_bytes;
    Memory* arrays;
    size_t array_count;
    const unsigned *groups, *group; /* the workgroups along each axis, and the threads of one */
} Launch;

typedef struct {
    const Json* record;
    const char* name;
    char role; /* the first letter of input, output, temporary or constant */
    int dimensions, size[2], is_sized, is_borrowed;
    size_t element_bytes, allocated;
    Memory home, now; /* they differ after a swap */
    const char* data;
} Array;

typedef struct {
    Block* memory;
    const char* folder;
    const Json *manifest, *entry;
    Parameter* parameters;
    Array* arrays;
    Program* programs;
    size_t parameter_count, array_count, program_count;
    double frame, indices[MOST_REPEATS];
} Shader;

struct ShadeloomHost {
    char entry[257], artifact[8];
    int trust, is_running;
    Gpu* gpu;
    Shader shader, next;
};

static _Thread_local char message[2048];
static _Thread_local jmp_buf refusal;

static _Noreturn void refuse(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    longjmp(refusal, 1);
}

static void* take(Shader* shader, size_t bytes) {
    Block* block = calloc(1, sizeof(Block) + bytes + 1);
    if (!block) refuse("there is not enough memory");
    block->next = shader->memory;
    shader->memory = block;
    return block->data;
}

/* JSON */

static _Noreturn void damaged(const char* what) { refuse("the manifest is damaged, at %.80s", what); }
static void skip_space(char** at) { *at += strspn(*at, " \t\r\n"); }

static unsigned parse_hex(char** at) {
    char digits[5] = {0};
    for (int i = 0; i < 4; i++) if (!isxdigit((unsigned char)(digits[i] = *(*at)++))) damaged("an escape");
    return (unsigned)strtoul(digits, NULL, 16);
}

/* Decodes in place, which never makes a text longer. */
static const char* parse_text(char** at) {
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (*(*at)++ != '"') damaged("a text");
    char *start = *at, *out = start, letter;
    while ((letter = *(*at)++) != '"') {
        if ((unsigned char)letter < ' ') damaged("a text");
        if (letter != '\\') { *out++ = letter; continue; }
        if ((letter = *(*at)++) && strchr(escapes, letter)) { *out++ = meanings[strchr(escapes, letter) - escapes]; continue; }
        unsigned point = letter == 'u' ? parse_hex(at) : 0;
        if (!point) damaged("an escape");
        if (point >> 10 == 0x36 && !strncmp(*at, "\\u", 2)) {
            *at += 2;
            point = 0x10000 + ((point & 0x3FF) << 10) + (parse_hex(at) & 0x3FF);
        }
        int more = (point > 0x7F) + (point > 0x7FF) + (point > 0xFFFF);
        *out++ = (char)(more ? (0xFF80u >> more) | point >> 6 * more : point);
        while (more--) *out++ = (char)(0x80 | (point >> 6 * more & 0x3F));
    }
    *out = 0;
    return start;
}

static double parse_number(char** at) {
    char digits[64] = {0}, *end;
    if (!strncmp(*at, "true", 4)) return *at += 4, 1;
    if (!strncmp(*at, "false", 5)) return *at += 5, 0;
    size_t length = strspn(*at, "+-.0123456789Ee");
    if (!length || length >= sizeof digits) damaged(*at);
    for (size_t i = 0; i < length; i++) digits[i] = (*at)[i] == '.' ? *localeconv()->decimal_point : (*at)[i];
    double number = strtod(digits, &end);
    if (*end) damaged(*at);
    return *at += length, number;
}

static Json* parse(Shader* shader, char** at, int depth) {
    Json *node = take(shader, sizeof(Json)), **last = &node->first;
    skip_space(at);
    if (depth > MOST_DEPTH) damaged("its nesting");
    node->kind = **at && strchr("{[\"", **at) ? **at : '0';
    if (node->kind == '"') return node->text = parse_text(at), node;
    if (node->kind == '0') return node->number = parse_number(at), node;
    for (++*at; skip_space(at), **at != (node->kind == '{' ? '}' : ']'); last = &(*last)->next) {
        const char* key = "";
        if (node->count++ && *(*at)++ != ',') damaged("a list");
        if (node->kind == '{' && (skip_space(at), key = parse_text(at), skip_space(at), *(*at)++ != ':')) damaged(key);
        (*last = parse(shader, at, depth + 1))->key = key;
    }
    return ++*at, node;
}

#define EACH(item, list) for (const Json* item = (list)->first; item; item = item->next)

static const Json* optional(const Json* object, const char* key) {
    EACH(member, object) if (!strcmp(member->key, key)) return member;
    return NULL;
}

static const Json* get(const Json* object, const char* key) {
    if (!optional(object, key)) damaged(key);
    return optional(object, key);
}

static const Json* item(const Json* list, size_t index) {
    EACH(each, list) if (!index--) return each;
    damaged(list->key ? list->key : "a list");
}

static const char* text(const Json* node) { if (!node->text) damaged(node->key); return node->text; }
static const char* text_of(const Json* object, const char* key) { return text(get(object, key)); }

static size_t whole(const Json* node, double low, double high) {
    if (node->kind != '0' || !(node->number >= low && node->number <= high)) damaged(node->key);
    return (size_t)node->number;
}

static size_t index_of(const Json* list, const char* what, const char* name) {
    size_t index = 0;
    EACH(each, list) { if (name && !strcmp(text_of(each, "name"), name)) return index; index++; }
    refuse("there is no %s named %s", what, name ? name : "NULL");
}

/* A field's name tells what its words mean. */
static int names_field(const Json* name) { return name->text && !strncmp(name->text, "Field[", 6); }

/* Compares two types, whatever they are called. */
static int same_storage(const Json* a, const Json* b, int is_type) {
    if (a->kind != b->kind || a->count != b->count || a->number != b->number) return 0;
    if (a->text) return !strcmp(a->text, b->text);
    const Json* next = b->first;
    EACH(part, a) {
        const Json* other = a->kind == '{' ? optional(b, part->key) : next;
        int is_its_name = is_type && !strcmp(part->key, "name") && !names_field(part) && !(other && names_field(other));
        if (!other || !(is_its_name || same_storage(part, other, !strcmp(part->key, "type")))) return 0;
        next = next->next;
    }
    return 1;
}

/* Files */

static void sha256(const unsigned char* data, size_t length, char hex[65]) {
    /* The constants are the first 32 bits of the fractions of the primes' roots. */
    uint32_t k[64], h[8], w[64], v[8];
    for (int found = 0, n = 2, d; found < 64; n++) {
        for (d = 2; n % d; d++) {}
        if (d == n && found < 8) h[found] = (uint32_t)(fmod(sqrt(n), 1) * 0x1p32);
        if (d == n) k[found++] = (uint32_t)(fmod(cbrt(n), 1) * 0x1p32);
    }
#define TURN(x, n) ((x) >> (n) | (x) << (32 - (n)))
    for (size_t start = 0, end = (length + 72) / 64 * 64; start < end; start += 64) {
        memset(w, 0, sizeof w);
        for (size_t at = start; at < start + 64; at++) {
            uint64_t byte = at < length ? data[at] : at == length ? 0x80 : at + 8 < end ? 0 : (uint64_t)length * 8 >> 8 * (end - 1 - at);
            w[at % 64 / 4] = w[at % 64 / 4] << 8 | (uint32_t)(byte & 0xFF);
        }
        memcpy(v, h, sizeof v);
        for (int i = 0; i < 64; i++) {
            if (i >= 16) w[i] = w[i - 16] + w[i - 7] + (TURN(w[i - 15], 7) ^ TURN(w[i - 15], 18) ^ w[i - 15] >> 3)
                                + (TURN(w[i - 2], 17) ^ TURN(w[i - 2], 19) ^ w[i - 2] >> 10);
            uint32_t a = v[0], e = v[4];
            uint32_t t = v[7] + (TURN(e, 6) ^ TURN(e, 11) ^ TURN(e, 25)) + ((e & v[5]) ^ (~e & v[6])) + k[i] + w[i];
            uint32_t u = (TURN(a, 2) ^ TURN(a, 13) ^ TURN(a, 22)) + ((a & v[1]) ^ (a & v[2]) ^ (v[1] & v[2]));
            memmove(v + 1, v, 7 * sizeof *v);
            v[4] += t;
            v[0] = t + u;
        }
        for (int i = 0; i < 8; i++) h[i] += v[i];
    }
    for (int i = 0; i < 8; i++) snprintf(hex + 8 * i, 9, "%08x", (unsigned)h[i]);
}

static void check_inside(const char* folder, const char* name, const char* path) {
    int is_inside = *name != 0;
    for (const char* at = name; *at; at++) {
        int is_first = at == name || at[-1] == '/';
        is_inside &= isalnum((unsigned char)*at) || *at == '_' || (!is_first && strchr("./-", *at));
    }
#ifndef _WIN32
    char *root = realpath(folder, NULL), *real = realpath(path, NULL);
    if (root && real) is_inside &= !strncmp(root, real, strlen(root)) && real[strlen(root)] == '/';
    free(root);
    free(real);
#endif
    if (!is_inside) refuse("the path %s leaves the bundle", name);
}

/* The contents end in a null byte. An artifact that was built after the export has no checksum. */
static char* read_file(Shader* shader, const char* name, int needs_sum, size_t* length) {
    char path[MOST_PATH], sum[65];
    if (snprintf(path, sizeof path, "%s/%s", shader->folder, name) >= MOST_PATH) refuse("a path is too long");
    check_inside(shader->folder, name, path);
    FILE* file = fopen(path, "rb");
    if (!file) refuse("%s is missing, or cannot be read", path);
    long size = fseek(file, 0, SEEK_END) ? -1 : ftell(file);
    fclose(file);
    if (size < 0 || size > MOST_BYTES) refuse("%s is too large, or is not a file", path);
    char* data = take(shader, *length = (size_t)size);
    size_t got = (file = fopen(path, "rb")) ? fread(data, 1, *length, file) : 0;
    if (file) fclose(file);
    const Json* listed = shader->manifest ? optional(get(shader->manifest, "files"), name) : NULL;
    if (listed) sha256((unsigned char*)data, got, sum);
    if (got != *length || (listed ? strcmp(sum, text_of(listed, "sha256")) : needs_sum)) {
        refuse("%s is damaged or edited: it does not match its checksum", path);
    }
    return data;
}

/* Values and formulas */

static const char* scalar_at(const Json* type, size_t word) {
    if (!optional(type, "fields")) return text_of(type, "scalar");
    size_t words = 0;
    EACH(field, get(type, "fields")) words += whole(get(get(field, "type"), "bytes"), 4, MOST_BYTES) / 4;
    if (words) word %= words;
    EACH(field, get(type, "fields")) {
        size_t own = whole(get(get(field, "type"), "bytes"), 4, MOST_BYTES) / 4;
        if (word < own) return scalar_at(get(field, "type"), word);
        word -= own;
    }
    damaged("fields");
}

/* As the GPU gets it. */
static double narrowed(const char* name, const char* scalar, double value) {
    if (*scalar == 'f') {
        if (isfinite(value) && fabs(value) > 3.4028235e38) refuse("%s must fit f32, not be %g", name, value);
        return (float)value;
    }
    double low = *scalar == 'i' ? INT32_MIN : 0, high = *scalar == 'i' ? INT32_MAX : *scalar == 'u' ? UINT32_MAX : 1;
    if (!(value == floor(value) && value >= low && value <= high)) refuse("%s must fit %s, not be %g", name, scalar, value);
    return value;
}

static void read_default(Parameter* parameter, const Json* type, const Json* value, size_t* done) {
    if (value->kind == '[') {
        EACH(each, value) read_default(parameter, type, each, done);
    } else if (value->kind == '{') {
        EACH(field, get(type, "fields")) read_default(parameter, get(field, "type"), get(value, text_of(field, "name")), done);
    } else {
        if (*done == parameter->count) damaged("a default");
        parameter->scalars[(*done)++] = narrowed("a default", text_of(type, "scalar"), value->number);
    }
}

static Array* array_named(Shader* shader, const char* name) {
    return &shader->arrays[index_of(get(shader->entry, "arrays"), "array", name)];
}

static double evaluate(Shader* shader, const Json* formula) {
    if (formula->kind == '0') return formula->number;
    const char* operation = text(item(formula, 0));
#define IS(name) !strcmp(operation, name)
    if (IS("frame")) return shader->frame;
    if (IS("index")) return shader->indices[whole(item(formula, 1), 0, MOST_REPEATS - 1)];
    if (IS("size")) return array_named(shader, text(item(formula, 1)))->size[whole(item(formula, 2), 0, 1)];
    if (IS("parameter")) {
        const char* name = text(item(formula, 1));
        Parameter* parameter = &shader->parameters[index_of(get(shader->entry, "parameters"), "parameter", name)];
        if (!parameter->is_set) refuse("%s has no default, so it needs a value", name);
        return parameter->scalars[whole(item(formula, 2), 0, (double)parameter->count - 1)];
    }
    int bits = 0;
    double a = evaluate(shader, item(formula, 1));
    if (IS("floor")) return floor(a);
    if (IS("bits")) return isfinite(a) ? (frexp(a, &bits), fmax(bits, 0)) : a;
    double b = evaluate(shader, item(formula, 2));
    if (isnan(a) || isnan(b)) return NAN;
    if (IS("+")) return a + b;
    if (IS("-")) return a - b;
    if (IS("*")) return a * b;
    if (IS("/")) return b != 0 ? a / b : 0;
    if (IS("**")) return isfinite(pow(a, b)) ? pow(a, b) : NAN;
    if (IS("min")) return fmin(a, b);
    if (IS("max")) return fmax(a, b);
    if (IS("<")) return a < b;
    if (IS("==")) return a == b;
    damaged(operation);
}

static int count_of(const char* what, double value) {
    if (!(value == floor(value) && value >= 0 && value <= MOST_COUNT)) refuse("%s cannot be %g", what, value);
    return (int)value;
}

#ifdef SHADELOOM_WGPU
#include "shadeloom_wgpu.inc"
#else
#include "shadeloom_cuda.inc"
#endif

/* Loading */

static void load_program(ShadeloomHost* host, Shader* shader, Program* program, const Json* record) {
    if (!(program->code = optional(record, TARGET))) refuse("%s has no code for %s", shader->folder, API);
    const char *listed = text_of(program->code, "file"), *dot = strrchr(listed, '.');
    if (!dot) damaged(listed);
    const char* extension = !strcmp(dot + 1, SOURCE) ? host->artifact : dot + 1;
    char file[MOST_PATH];
    snprintf(file, sizeof file, "%.*s.%s", (int)(dot - listed), listed, extension);
    if (strcmp(extension, SOURCE) && !host->trust) refuse("%s is native code, which nothing can check: it needs options.trust", file);
    size_t length, slot = 0;
    const char* code = read_file(shader, file, !strcmp(file, listed), &length);
    const Json* bindings = get(program->code, "bindings");
    if (bindings->count > MOST_BINDINGS) damaged("bindings");
    program->pipeline = take(shader, sizeof(Pipeline));
    gpu_load(host->gpu, shader, program, file, extension, code, length);
    program->tables = take(shader, bindings->count * sizeof(Memory));
    EACH(binding, bindings) {
        Memory* table = &program->tables[slot++];
        if (!optional(binding, "file")) continue;
        const char* data = read_file(shader, text_of(binding, "file"), 1, &length);
        if (length != whole(get(get(get(shader->manifest, "files"), text_of(binding, "file")), "bytes"), 4, MOST_BYTES)) damaged("files");
        gpu_allocate(host->gpu, table, length, "a table");
        gpu_write(host->gpu, *table, data, length);
    }
}

static void load_programs(ShadeloomHost* host, Shader* shader, const Json* steps) {
    const Json* records = get(shader->manifest, "programs");
    EACH(step, steps) {
        if (optional(step, "steps")) load_programs(host, shader, get(step, "steps"));
        if (!optional(step, "program")) continue;
        size_t index = index_of(records, "program", text_of(step, "program"));
        if (!shader->programs[index].code) load_program(host, shader, &shader->programs[index], item(records, index));
    }
}

static void read_manifest(const ShadeloomHost* host, Shader* shader, const char* folder) {
    size_t length;
    if (!folder) refuse("the folder is NULL");
    shader->folder = strcpy(take(shader, strlen(folder)), folder);
    char* at = read_file(shader, "manifest.json", 0, &length);
    const Json* manifest = parse(shader, &at, 0);
    if (strcmp(text_of(manifest, "format"), "shadeloom-bundle")) refuse("%s is not a bundle", folder);
    double version = get(manifest, "version")->number;
    if (version != VERSION) refuse("%s has format %g, and this host reads %d", folder, version, VERSION);
    const Json* entries = get(shader->manifest = manifest, "entries");
    shader->entry = item(entries, *host->entry ? index_of(entries, "entry", host->entry) : 0);
    shader->parameters = take(shader, get(shader->entry, "parameters")->count * sizeof(Parameter));
    EACH(record, get(shader->entry, "parameters")) {
        Parameter* parameter = &shader->parameters[shader->parameter_count++];
        size_t done = 0;
        parameter->record = record;
        parameter->count = whole(get(get(record, "type"), "bytes"), 4, 1 << 18) / 4;
        parameter->scalars = take(shader, parameter->count * sizeof(double));
        if (optional(record, "default")) read_default(parameter, get(record, "type"), get(record, "default"), &done);
        parameter->is_set = done == parameter->count;
    }
    shader->arrays = take(shader, get(shader->entry, "arrays")->count * sizeof(Array));
    EACH(record, get(shader->entry, "arrays")) {
        Array* array = &shader->arrays[shader->array_count++];
        *array = (Array){.record = record, .name = text_of(record, "name"), .role = *text_of(record, "role")};
        array->dimensions = (int)whole(get(record, "dimensions"), 1, 2);
        array->element_bytes = whole(get(get(record, "type"), "bytes"), 4, 1 << 18) / 4 * 4;
        if (array->role != 'c') continue;
        array->data = read_file(shader, text_of(record, "file"), 1, &length);
        size_t elements = 1;
        EACH(side, get(record, "size")) elements *= whole(side, 0, MOST_COUNT);
        if (get(record, "size")->count > 2 || elements > length || elements * array->element_bytes != length) damaged(array->name);
    }
    shader->programs = take(shader, get(manifest, "programs")->count * sizeof(Program));
    shader->program_count = get(manifest, "programs")->count;
}

static void release_arrays(Shader* shader) {
    for (size_t index = shader->array_count; index--;) {
        Array* array = &shader->arrays[index];
        if (array->allocated) gpu_free(array->home);
        array->home = 0;
        array->allocated = 0;
        array->is_sized = array->is_borrowed = 0;
    }
}

static void release(Shader* shader) {
    release_arrays(shader);
    for (size_t index = shader->program_count; index--;) {
        Program* program = &shader->programs[index];
        size_t slots = program->tables ? optional(program->code, "bindings")->count : 0;
        while (slots--) if (program->tables[slots]) gpu_free(program->tables[slots]);
        if (program->pipeline) gpu_unload(program->pipeline);
    }
    for (Block* block; (block = shader->memory); free(block)) shader->memory = block->next;
    memset(shader, 0, sizeof *shader);
}

/* Running */

static size_t bytes_of(const Array* array) { return (size_t)array->size[0] * (size_t)array->size[1] * array->element_bytes; }
static size_t room_of(const Array* array) { return bytes_of(array) ? bytes_of(array) : array->element_bytes; }
static int is_named(const Array* array) { return array->role == 'i' || array->role == 'o'; }

static void set_size(Array* array, double width, double height) {
    count_of(array->name, (double)count_of(array->name, width) * count_of(array->name, height));
    array->size[0] = (int)width;
    array->size[1] = (int)height;
}

static void dispatch(ShadeloomHost* host, Shader* shader, const Json* step, int for_real) {
    const char* name = text_of(step, "program");
    const Program* program = &shader->programs[index_of(get(shader->manifest, "programs"), "program", name)];
    size_t bytes = whole(get(program->code, "uniform_bytes"), 32, MOST_UNIFORM_BYTES), slot = 0;
    union { int32_t i; uint32_t u; float f; } block[MOST_UNIFORM_BYTES / 4];
    Memory addresses[MOST_BINDINGS];
    memset(block, 0, bytes);
    EACH(binding, get(program->code, "bindings")) {
        size_t dimensions = whole(get(binding, "dimensions"), 1, 2);
        size_t at = whole(get(binding, "size_offset"), 28, (double)(bytes - 4 * dimensions)) / 4;
        if ((addresses[slot] = program->tables[slot])) {
            const Json* file = get(get(shader->manifest, "files"), text_of(binding, "file"));
            block[at].i = (int32_t)(whole(get(file, "bytes"), 4, MOST_BYTES) / whole(get(get(binding, "type"), "bytes"), 4, MOST_BYTES));
        } else {
            const Array* array = array_named(shader, text_of(get(step, "arrays"), text_of(binding, "name")));
            if (!same_storage(get(array->record, "type"), get(binding, "type"), 1) || (size_t)array->dimensions != dimensions) damaged(array->name);
            addresses[slot] = array->now;
            for (size_t axis = 0; axis < dimensions; axis++) block[at + axis].i = array->size[axis];
        }
        slot++;
    }
    EACH(parameter, get(program->code, "parameters")) {
        const char* own = text_of(parameter, "name");
        size_t word = 0;
        EACH(offset, get(parameter, "offsets")) {
            const char* scalar = scalar_at(get(parameter, "type"), word);
            double value = narrowed(own, scalar, evaluate(shader, item(get(get(step, "values"), own), word++)));
            size_t at = whole(offset, 28, (double)bytes - 4) / 4;
            if (*scalar == 'f') block[at].f = (float)value; else block[at].u = (uint32_t)(int64_t)value;
        }
    }
    int is_divisible = get(program->code, "divisible")->number != 0;
    unsigned group[3], all[3], most[3] = {MOST_GROUPS_ACROSS, 65535, 65535};
    for (size_t axis = 0; axis < 3; axis++) {
        block[axis].i = count_of("a grid", evaluate(shader, item(get(step, "grid"), axis)));
        group[axis] = (unsigned)whole(item(get(program->code, "workgroup"), axis), 1, 1024);
        all[axis] = (block[axis].u + group[axis] - 1) / group[axis];
    }
    if (!is_divisible && (all[0] > most[0] || all[1] > most[1] || all[2] > most[2])) {
        refuse("%s is not divisible, and its grid is too large", name);
    }
    if (!for_real || !all[0] || !all[1] || !all[2]) return;
    double room = MOST_THREADS / ((double)group[0] * group[1] * group[2]); /* in workgroups */
    for (size_t axis = 0; is_divisible && axis < 3; axis++) {
        most[axis] = (unsigned)fmax(1, fmin(fmin(most[axis], all[axis]), room));
        room /= most[axis];
    }
    for (unsigned z = 0; z < all[2]; z += most[2]) {
        for (unsigned y = 0; y < all[1]; y += most[1]) {
            for (unsigned x = 0; x < all[0]; x += most[0]) {
                unsigned first[3] = {x, y, z}, part[3];
                for (size_t axis = 0; axis < 3; axis++) {
                    block[4 + axis].u = first[axis] * group[axis];
                    part[axis] = all[axis] - first[axis] < most[axis] ? all[axis] - first[axis] : most[axis];
                }
                gpu_launch(host->gpu, program->pipeline, &(Launch){name, block, bytes, addresses, slot, part, group});
            }
        }
    }
}

static void move(ShadeloomHost* host, Shader* shader, const char* verb, const Json* names, int for_real) {
    Array* first = array_named(shader, text(item(names, 0)));
    Array* last = array_named(shader, text(item(names, names->count - 1)));
    if (memcmp(first->size, last->size, sizeof first->size) || first->element_bytes != last->element_bytes) {
        refuse("%s takes arrays of one shape, and %s and %s differ", verb, first->name, last->name);
    }
    Memory source = first->now;
    if (!strcmp(verb, "swap")) {
        first->now = last->now;
        last->now = source;
    } else if (strcmp(verb, "copy") && strcmp(verb, "clear")) {
        damaged(verb);
    } else if (for_real && !strcmp(verb, "copy")) {
        gpu_copy(host->gpu, last->now, source, room_of(last));
    } else if (for_real) {
        gpu_clear(host->gpu, source, room_of(first));
    }
}

static void play(ShadeloomHost* host, Shader* shader, const Json* steps, int depth, int for_real) {
    EACH(step, steps) {
        const char* verb = text_of(step, "step");
        if (!strcmp(verb, "dispatch")) {
            dispatch(host, shader, step, for_real);
        } else if (strcmp(verb, "repeat")) {
            move(host, shader, verb, get(step, "arrays"), for_real);
        } else {
            if (depth == MOST_REPEATS) damaged("repeats");
            for (int index = 0, times = count_of("a repeat's count", evaluate(shader, get(step, "count"))); index < times; index++) {
                shader->indices[depth] = index;
                play(host, shader, get(step, "steps"), depth + 1, for_real);
            }
        }
    }
}

static void wait_for(Gpu* gpu) {
    gpu_submit(gpu);
    const char* failure = gpu_finish(gpu);
    if (failure) refuse("a frame gave %s", failure);
}

/* Settles each size, goes through the steps in vain, and only then allocates. */
static void prepare(ShadeloomHost* host, Shader* shader) {
    Array *arrays = shader->arrays, *end = arrays + shader->array_count;
    for (Array* array = arrays; array < end; array++) {
        const Json* size = optional(array->record, "size");
        if (array->is_sized) continue;
        if (!size) refuse("%s needs shadeloom_size or shadeloom_borrow", array->name);
        set_size(array, evaluate(shader, item(size, 0)), size->count == 2 ? evaluate(shader, item(size, 1)) : 1);
    }
    play(host, shader, get(shader->entry, "steps"), 0, 0);
    for (Array* array = arrays; array < end; array++) {
        if (!array->is_borrowed && array->allocated != room_of(array)) {
            if (array->allocated) wait_for(host->gpu);
            if (array->allocated) gpu_free(array->home);
            array->allocated = 0;
            gpu_allocate(host->gpu, &array->home, room_of(array), array->name);
            array->allocated = room_of(array);
            gpu_clear(host->gpu, array->home, array->allocated);
            if (array->data && bytes_of(array)) gpu_write(host->gpu, array->home, array->data, bytes_of(array));
        }
    }
    for (Array* array = arrays; array < end; array++) {
        array->now = array->home;
        array->is_sized = is_named(array);
    }
}

/* The public calls */

static int leave(ShadeloomHost* host, int result) {
    if (host && host->next.memory) release(&host->next);
    if (host) gpu_leave(host->gpu);
    return result;
}

static void enter(ShadeloomHost* host, int running) {
    if (!host) refuse("the host is NULL, or has been destroyed");
    if (running == !host->is_running) refuse(running ? "shadeloom_init comes first" : "shadeloom_shutdown comes first");
    gpu_enter(host->gpu);
}

enum { IDLE, RUNNING, EITHER };
#define ENTER(state) if (setjmp(refusal)) return leave(host, -1); enter(host, state)

static Array* named(ShadeloomHost* host, const char* name) {
    Array* array = array_named(&host->shader, name);
    if (!is_named(array)) refuse("%s is neither an input nor an output", name);
    return array;
}

const char* shadeloom_error(void) { return message; }

static int start(ShadeloomHost* host, const char* folder, const ShadeloomOptions* options) {
    if (setjmp(refusal)) return leave(host, -1);
    const char* artifact = options->artifact ? options->artifact : SOURCE;
    if (strcmp(artifact, SOURCE) && !is_artifact(artifact)) refuse("an artifact is %s, not %s", ARTIFACTS, artifact);
    snprintf(host->artifact, sizeof host->artifact, "%s", artifact);
    snprintf(host->entry, sizeof host->entry, "%s", options->entry ? options->entry : "");
    host->trust = options->trust;
    read_manifest(host, &host->shader, folder);
    gpu_open(host->gpu, options);
    load_programs(host, &host->shader, get(host->shader.entry, "steps"));
    return leave(host, 0);
}

int shadeloom_create(ShadeloomHost** host, const char* folder, const ShadeloomOptions* options) {
    const ShadeloomOptions defaults = {0};
    struct { ShadeloomHost host; Gpu gpu; }* both = host ? calloc(1, sizeof *both) : NULL;
    if (host) *host = (ShadeloomHost*)both;
    if (!both) return strcpy(message, "there is no room for the host"), -1;
    both->host.gpu = &both->gpu;
    if (!start(*host, folder, options ? options : &defaults)) return 0;
    shadeloom_destroy(host);
    return -1;
}

int shadeloom_set(ShadeloomHost* host, const char* name, const double* scalars, size_t count) {
    ENTER(EITHER);
    Parameter* parameter = &host->shader.parameters[index_of(get(host->shader.entry, "parameters"), "parameter", name)];
    const Json* type = get(parameter->record, "type");
    if (!scalars || count != parameter->count) refuse("%s must have %zu scalars, not %zu", name, parameter->count, scalars ? count : 0);
    for (size_t at = 0; at < count; at++) narrowed(name, scalar_at(type, at), scalars[at]);
    for (size_t at = 0; at < count; at++) parameter->scalars[at] = narrowed(name, scalar_at(type, at), scalars[at]);
    parameter->is_set = parameter->is_given = 1;
    return leave(host, 0);
}

static int bind(ShadeloomHost* host, const char* name, const Memory* address, int width, int height) {
    ENTER(IDLE);
    Array *array = named(host, name), given = *array;
    if (array->dimensions == 1 && height != 1) refuse("%s is a buffer, so its height must be 1, not %d", name, height);
    set_size(&given, width, height);
    if (address) gpu_check_borrowed(host->gpu, &given, *address, room_of(&given));
    for (const Array* other = host->shader.arrays; address && other < host->shader.arrays + host->shader.array_count; other++) {
        int overlaps = other->is_borrowed && gpu_overlaps(*address, room_of(&given), other->home, room_of(other));
        if (other != array && overlaps && (array->role == 'o' || other->role == 'o')) refuse("%s overlaps %s, and one is written", name, other->name);
    }
    if (given.allocated) gpu_free(given.home);
    given.allocated = 0;
    given.is_sized = 1;
    given.is_borrowed = address != NULL;
    given.home = address ? *address : 0;
    *array = given;
    return leave(host, 0);
}

int shadeloom_size(ShadeloomHost* host, const char* name, int width, int height) { return bind(host, name, NULL, width, height); }

int shadeloom_borrow(ShadeloomHost* host, const char* name, Memory address, int width, int height) {
    return bind(host, name, &address, width, height);
}

int shadeloom_init(ShadeloomHost* host) {
    ENTER(IDLE);
    host->shader.frame = 0;
    prepare(host, &host->shader);
    gpu_submit(host->gpu);
    host->is_running = 1;
    return leave(host, 0);
}

int shadeloom_array(ShadeloomHost* host, size_t index, ShadeloomArray* found) {
    ENTER(EITHER);
    size_t passed = 0;
    for (const Array* each = host->shader.arrays; found && each < host->shader.arrays + host->shader.array_count; each++) {
        if (!is_named(each) || passed++ != index) continue;
        int on = host->is_running;
        *found = (ShadeloomArray){each->name, each->role == 'o', each->dimensions, each->element_bytes,
                                  on * each->size[0], on * each->size[1], on ? each->home : 0};
        return leave(host, 0);
    }
    refuse("there is no array %zu", index);
}

static int transfer(ShadeloomHost* host, const char* name, const void* in, void* out, size_t bytes) {
    ENTER(RUNNING);
    const Array* array = named(host, name);
    if (bytes != bytes_of(array) || (bytes && !in && !out)) refuse("%s has %zu bytes, not %zu", name, bytes_of(array), in || out ? bytes : 0);
    if (array->is_borrowed) gpu_check_borrowed(host->gpu, array, array->home, room_of(array));
    if (bytes && in) gpu_write(host->gpu, array->home, in, bytes);
    if (bytes && out) gpu_read(host->gpu, out, array->home, bytes);
    wait_for(host->gpu);
    return leave(host, 0);
}

int shadeloom_write(ShadeloomHost* host, const char* name, const void* data, size_t bytes) { return transfer(host, name, data, NULL, bytes); }
int shadeloom_read(ShadeloomHost* host, const char* name, void* data, size_t bytes) { return transfer(host, name, NULL, data, bytes); }

/* Waits. A field's first two words are the blocks that it needed, with two bits for faults, and its room. */
static void check_field(Gpu* gpu, const Array* field) {
    unsigned words[2] = {1u << 30, 0};
    const char *colon = strrchr(field->name, ':'), *name = colon ? colon + 1 : field->name;
    if (bytes_of(field) >= sizeof words) gpu_read(gpu, words, field->now, sizeof words);
    wait_for(gpu);
    if (words[0] & (1u << 30)) refuse("the field %s has no header", name);
    if (words[0] >> 31) refuse("the field %s cannot get new blocks from a kernel that runs over its active cells", name);
    if (words[0] > words[1]) refuse("the field %s ran out of blocks: it needs at least %u, and has room for %u", name, words[0], words[1]);
}

int shadeloom_frame(ShadeloomHost* host) {
    ENTER(RUNNING);
    Shader* shader = &host->shader;
    Array *arrays = shader->arrays, *end = arrays + shader->array_count;
    for (Array* array = arrays; array < end; array++) {
        if (array->is_borrowed) gpu_check_borrowed(host->gpu, array, array->home, room_of(array));
    }
    prepare(host, shader);
    for (Array* array = arrays; array < end; array++) {
        if (array->role == 't') gpu_clear(host->gpu, array->home, room_of(array));
    }
    play(host, shader, get(shader->entry, "steps"), 0, 1);
    for (Array* array = arrays; array < end; array++) {
        if (array->role == 'o' && array->now != array->home) gpu_copy(host->gpu, array->home, array->now, room_of(array));
    }
    gpu_submit(host->gpu);
    shader->frame++;
    for (int notes = 1; notes >= 0; notes--) { /* A graph's notes name the step that failed. */
        for (Array* array = arrays; array < end; array++) {
            int is_written = array->role == 'o' || array->role == 't', is_note = !strncmp(array->name, "note:", 5);
            const Json* type = get(array->record, "type");
            if (is_written && is_note == notes && names_field(get(type, "name")) && !optional(type, "fields")) check_field(host->gpu, array);
        }
    }
    return leave(host, 0);
}

static int is_shared(const Json* old, const Json* new_) {
    return !strcmp(text_of(old, "name"), text_of(new_, "name")) && same_storage(get(old, "type"), get(new_, "type"), 1);
}

int shadeloom_swap(ShadeloomHost* host, const char* folder) {
    ENTER(RUNNING);
    Shader *old = &host->shader, *next = &host->next;
    read_manifest(host, next, folder);
    next->frame = old->frame;
    for (Parameter* to = next->parameters; to < next->parameters + next->parameter_count; to++) {
        for (const Parameter* from = old->parameters; from < old->parameters + old->parameter_count; from++) {
            if (!from->is_given || !is_shared(from->record, to->record)) continue;
            memcpy(to->scalars, from->scalars, to->count * sizeof(double));
            to->is_set = to->is_given = 1;
        }
    }
    /* Until nothing more can fail, the new shader only borrows what it keeps. */
    Array** kept = take(next, next->array_count * sizeof(Array*));
    for (size_t index = 0; index < next->array_count; index++) {
        Array* to = &next->arrays[index];
        for (Array* from = old->arrays; from < old->arrays + old->array_count; from++) {
            if (!is_named(from) || !is_named(to) || from->dimensions != to->dimensions || !is_shared(from->record, to->record)) continue;
            set_size(to, from->size[0], from->size[1]);
            to->is_sized = to->is_borrowed = 1;
            to->home = (kept[index] = from)->home;
        }
    }
    load_programs(host, next, get(next->entry, "steps"));
    prepare(host, next);
    wait_for(host->gpu);
    for (size_t index = 0; index < next->array_count; index++) {
        if (!kept[index]) continue;
        next->arrays[index].is_borrowed = kept[index]->is_borrowed;
        next->arrays[index].allocated = kept[index]->allocated;
        kept[index]->allocated = 0;
    }
    Shader gone = *old;
    *old = *next;
    *next = gone;
    return leave(host, 0);
}

int shadeloom_shutdown(ShadeloomHost* host) {
    ENTER(EITHER);
    const char* failure = gpu_finish(host->gpu);
    release_arrays(&host->shader);
    host->is_running = 0;
    if (failure) refuse("a frame gave %s", failure);
    return leave(host, 0);
}

void shadeloom_destroy(ShadeloomHost** place) {
    ShadeloomHost* host = place ? *place : NULL;
    if (!host) return;
    gpu_enter_to_close(host->gpu);
    release(&host->shader);
    gpu_close(host->gpu);
    free(host);
    *place = NULL;
}

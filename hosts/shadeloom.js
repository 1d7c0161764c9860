// Runs Shadeloom bundles on WebGPU. shadeloom.d.ts describes each call.

const VERSION = 1;
const MOST_BYTES = 2 ** 28;
const MOST_STEPS = 200000; // where a repeat's counter makes each differ
const THREADS_A_SUBMISSION = 2 ** 22; // so that a driver's watchdog sees work end often
const PATH = /^\w[\w.-]*(\/\w[\w.-]*)*$/;
const RANGES = { i32: [-(2 ** 31), 2 ** 31 - 1], u32: [0, 2 ** 32 - 1], bool: [0, 1] };
const VIEWS = {
  f32: Float32Array, i32: Int32Array, u32: Uint32Array, bool: Uint32Array,
  f16: Uint16Array, unorm16: Uint16Array, unorm8: Uint8Array,
};
const OPERATIONS = new Map(Object.entries({
  "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => (b ? a / b : 0),
  "**": (a, b) => (Number.isFinite(a ** b) ? a ** b : NaN), min: Math.min, max: Math.max,
  "<": (a, b) => +(a < b), "==": (a, b) => +(a === b), floor: Math.floor,
  bits: (a) => (Math.abs(a) < 1 ? 0 : Math.trunc(Math.abs(a)).toString(2).length),
}));

export class ShadeloomError extends Error {
  name = "ShadeloomError";
}

const refuse = (message) => { throw new ShadeloomError(message); };
const product = (numbers) => numbers.reduce((a, b) => a * b, 1);
const own = (object, name) => (Object.hasOwn(object, name) ? object[name] : undefined);
const find = (list, what, name) =>
  list.find((each) => each.name === name) ??
  refuse(`there is no ${what} ${JSON.stringify(name)}: there are ${list.map((each) => each.name).join(", ")}`);

// Loading

export async function loadBundle(source) {
  try {
    const read = await opener(source);
    const manifest = JSON.parse(new TextDecoder().decode(await read("manifest.json", 2 ** 24)));
    if (manifest?.format !== "shadeloom-bundle") refuse("its manifest is not a bundle's");
    if (manifest.version !== VERSION) refuse(`it has format ${manifest.version}, and this module reads ${VERSION}`);
    for (const path of Object.keys(manifest.files)) if (!PATH.test(path)) refuse(`the path ${path} leaves it`);
    const codes = manifest.programs.map((program) => program.wgsl);
    if (!codes.every((code) => code?.file.endsWith(".wgsl"))) refuse("it has no WGSL");
    const parts = [...codes, ...codes.flatMap((code) => code.bindings), ...manifest.entries.flatMap((e) => e.arrays)];
    const paths = [...new Set(parts.flatMap((part) => part.file ?? []))];
    const listed = paths.map((path) => own(manifest.files, path) ?? refuse(`${path} has no checksum`));
    if (!(listed.reduce((sum, file) => sum + file.bytes, 0) <= MOST_BYTES)) refuse("it is too large");
    const files = new Map(await Promise.all(paths.map(async (path, at) => {
      const bytes = await read(path, listed[at].bytes, listed[at].sha256);
      const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
      if (Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") !== listed[at].sha256) {
        refuse(`${path} is damaged or edited: it does not match its checksum`);
      }
      return [path, bytes];
    })));
    const { name, kind, description } = manifest;
    return Object.freeze({ name, kind, description, entries: manifest.entries.map((e) => e.name), manifest, files });
  } catch (cause) {
    throw new ShadeloomError(`the bundle cannot be loaded: ${cause.message}`, { cause });
  }
}

async function opener(source) {
  if (typeof source !== "string" && !(source instanceof URL)) return unzipper(await bytesOf(new Blob([source]).stream()));
  const url = new URL(source, globalThis.location?.href);
  // Only a file whose address holds its checksum is cached, so a new export never meets old files.
  const get = async (address, most, sum) => {
    const response = await (sum ? fetch(`${address}?${encodeURIComponent(sum)}`) : fetch(address, { cache: "no-store" }));
    return response.ok ? bytesOf(response.body, most) : refuse(`${address} gave status ${response.status}`);
  };
  if (/\.zip$/i.test(url.pathname)) return unzipper(await get(url));
  url.pathname = url.pathname.replace(/\/manifest\.json$|\/?$/, "/");
  return (path, most, sum) => get(new URL(path, url), most, sum);
}

async function bytesOf(stream, most = MOST_BYTES) {
  const reader = stream.getReader(), chunks = [];
  for (let length = 0, next; !(next = await reader.read()).done; chunks.push(next.value)) {
    if ((length += next.value.length) > most) {
      await reader.cancel();
      refuse(`a file is longer than ${most} bytes`);
    }
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}

function unzipper(zip) {
  const view = new DataView(zip.buffer), members = new Map();
  const u16 = (at) => view.getUint16(at, true), u32 = (at) => view.getUint32(at, true);
  let end = zip.length - 22;
  while (end >= 0 && u32(end) !== 0x06054b50) end--;
  if (end < 0) refuse("it is not a zip");
  for (let at = u32(end + 16), left = u16(end + 10); left--; at += 46 + u16(at + 28) + u16(at + 30) + u16(at + 32)) {
    members.set(new TextDecoder().decode(zip.subarray(at + 46, at + 46 + u16(at + 28))), at);
  }
  return (path, most) => {
    const at = members.get(path) ?? refuse(`${path} is missing`), local = u32(at + 42);
    const start = local + 30 + u16(local + 26) + u16(local + 28);
    const stream = new Blob([zip.subarray(start, start + u32(at + 20))]).stream();
    return bytesOf(u16(at + 10) ? stream.pipeThrough(new DecompressionStream("deflate-raw")) : stream, most);
  };
}

// From a manifest and the arguments of one frame to commands. Nothing here touches the GPU.

function scalarsOf(type) {
  const one = type.fields ? type.fields.flatMap((field) => scalarsOf(field.type)) : [type.scalar];
  return Array.from({ length: product(type.shape) }, () => one).flat();
}

function narrowed(name, scalar, value) {
  if (scalar === "f32") return Math.fround(value);
  const [low, high] = RANGES[scalar];
  return Number.isInteger(value) && value >= low && value <= high ? value : refuse(`${name} must be an ${scalar}, not ${value}`);
}

function flatten(name, type, value, shape = type.shape) {
  if (shape.length) {
    if (typeof value !== "object" || value?.length !== shape[0]) refuse(`${name} must be an array of ${shape[0]}`);
    return Array.from(value).flatMap((item) => flatten(name, type, item, shape.slice(1)));
  }
  if (type.fields) {
    const names = type.fields.map((field) => field.name);
    if (Object.keys(value ?? 0).length !== names.length) refuse(`${name} must have the fields ${names.join(", ")}`);
    return type.fields.flatMap((field) => flatten(`${name}.${field.name}`, field.type, own(value, field.name)));
  }
  const kind = type.scalar === "bool" ? "boolean" : "number";
  if (typeof value !== kind) refuse(`${name} must be a ${kind}, not ${JSON.stringify(value)}`);
  return [narrowed(name, type.scalar, +value)];
}

function evaluate(formula, facts) {
  if (typeof formula === "number") return formula;
  const [operation, ...operands] = formula;
  if (operation === "frame") return facts.frame;
  if (operation === "index") return (facts.read[operands[0]] = true), facts.indices[operands[0]];
  if (operation === "parameter" || operation === "size") return facts[operation].get(operands[0])[operands[1]];
  const values = operands.map((operand) => evaluate(operand, facts));
  return values.some(Number.isNaN) ? NaN : OPERATIONS.get(operation)(...values);
}

function count(what, value) {
  return Number.isInteger(value) && value >= 0 && value <= 2 ** 31 - 4096 ? value : refuse(`${what} cannot be ${value}`);
}

function prepare({ bundle, entry }, values, shapes, frame, limits) {
  for (const name of Object.keys(values)) find(entry.parameters, "parameter", name);
  const facts = { parameter: new Map(), size: new Map(), indices: [], read: [], frame }, blocks = [];
  for (const { name, type, default: fallback } of entry.parameters) {
    facts.parameter.set(name, flatten(name, type, own(values, name) ?? fallback ?? refuse(`${name} needs a value`)));
  }
  for (const { name, size, type } of entry.arrays) {
    const sides = shapes.get(name)?.toReversed() ?? size?.map((side) => evaluate(side, facts));
    facts.size.set(name, (sides ?? refuse(`${name} needs an array`)).map((side) => count(`the size of ${name}`, side)));
    const most = Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize);
    if (product(sides) * type.bytes > most) refuse(`${name} must be at most ${most} bytes on this device`);
  }
  let written = 0;

  function* dispatch(step) {
    const code = find(bundle.manifest.programs, "program", step.program).wgsl;
    const grid = step.grid.map((side) => count(`the grid of ${step.program}`, evaluate(side, facts)));
    const block = new Int32Array(code.uniform_bytes / 4);
    block.set(grid);
    const arrays = code.bindings.map(({ name, file, type, size_offset }) => {
      const size = file ? [bundle.files.get(file).length / type.bytes] : facts.size.get(step.arrays[name]);
      block.set(size, size_offset / 4);
      return file ? `\0${file}` : step.arrays[name];
    });
    for (const { name, type, offsets } of code.parameters) {
      scalarsOf(type).forEach((scalar, at) => {
        const value = narrowed(name, scalar, evaluate(step.values[name][at], facts));
        new VIEWS[scalar](block.buffer)[offsets[at] / 4] = value;
      });
    }
    const all = grid.map((side, axis) => Math.ceil(side / code.workgroup[axis]));
    const most = limits.maxComputeWorkgroupsPerDimension;
    if (!code.divisible && Math.max(...all) > most) refuse(`${step.program} is not divisible, and its grid is too large`);
    let room = code.divisible ? THREADS_A_SUBMISSION / product(code.workgroup) : Infinity;
    const part = all.map((side) => {
      const taken = Math.max(1, Math.floor(Math.min(side, most, room)));
      return (room /= taken), taken;
    });
    for (let z = 0; z < all[2]; z += part[2]) for (let y = 0; y < all[1]; y += part[1]) for (let x = 0; x < all[0]; x += part[0]) {
      const groups = [x, y, z].map((first, axis) => Math.min(part[axis], all[axis] - first));
      block.set([x, y, z].map((first, axis) => first * code.workgroup[axis]), 4);
      const threads = product(groups) * product(code.workgroup);
      yield { step: "dispatch", program: step.program, block: blocks.push(block.slice()) - 1, arrays, groups, threads };
    }
  }

  function* repeat(step) {
    const times = count("a repeat's count", evaluate(step.count, facts)), depth = facts.indices.length;
    facts.read[depth] = false;
    for (let index = 0; index < times; index++) {
      facts.indices[depth] = index;
      const steps = [...write(step.steps)];
      yield { step: "repeat", times: facts.read[depth] ? 1 : times, steps };
      if (!facts.read[depth]) break; // Every round is the same.
    }
    facts.indices.length = depth;
  }

  function* write(steps) {
    for (const step of steps) {
      if (++written > MOST_STEPS) refuse(`repeats that use their counter can make ${MOST_STEPS} steps at most`);
      if (step.step === "dispatch") yield* dispatch(step);
      else if (step.step === "repeat") yield* repeat(step);
      else if (new Set(step.arrays.map((name) => `${facts.size.get(name)}`)).size === 1) yield step;
      else refuse(`${step.step} takes arrays of one shape, and ${step.arrays.join(" and ")} differ`);
    }
  }

  const commands = [...write(entry.steps)];
  return { commands, blocks, shapeOf: (name) => facts.size.get(name).toReversed() };
}

// Arrays

function viewOf(type) {
  const views = new Set(scalarsOf(type).map((scalar) => VIEWS[scalar]));
  return views.size === 1 ? [...views][0] : Uint8Array;
}

function checkedData(name, type, data, shape) {
  const View = viewOf(type);
  if (!(data instanceof View || (View === Uint8Array && data instanceof Uint8ClampedArray))) {
    refuse(`${name} must be of type ${View.name}`);
  }
  const bytes = product(shape) * type.bytes;
  return data.byteLength === bytes ? data : refuse(`${name} must have ${bytes} bytes, not ${data.byteLength}`);
}

const usage = () => GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
const releasers = new WeakMap();
const release = (array) => releasers.get(array)();

function hostArray(device, finished, { name, type }, shape, borrowed) {
  const bytes = product(shape) * type.bytes;
  let buffer = borrowed ?? device.createBuffer({ label: name, size: bytes || type.bytes, usage: usage() });
  const array = {
    name, type, shape: Object.freeze(shape),
    get buffer() { return buffer ?? refuse(`the array ${name} has been released`); },
    write(data) { unlessLost(device).queue.writeBuffer(array.buffer, 0, checkedData(name, type, data, shape)); },
    async read() {
      const source = array.buffer, encoder = device.createCommandEncoder();
      const staging = device.createBuffer({ size: bytes, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
      try {
        await finished(() => {
          encoder.copyBufferToBuffer(source, 0, staging, 0, bytes);
          device.queue.submit([encoder.finish()]);
        });
        await staging.mapAsync(GPUMapMode.READ).catch((error) => {
          unlessLost(device);
          refuse(`${name} cannot be read: ${error.message}`);
        });
        return new (viewOf(type))(staging.getMappedRange().slice(0));
      } finally {
        staging.destroy();
      }
    },
  };
  releasers.set(array, () => { if (!borrowed) buffer?.destroy(); buffer = null; });
  if (!borrowed) array.close = () => release(array);
  return Object.freeze(array);
}

function loanOrContents({ name, type, dimensions, role }, given) {
  const isBare = given instanceof GPUBuffer || ArrayBuffer.isView(given);
  const { buffer, data, shape } = isBare ? { [given instanceof GPUBuffer ? "buffer" : "data"]: given } : given ?? {};
  const sides = shape ?? (dimensions === 1 ? [(buffer?.size ?? data?.byteLength) / type.bytes] : []);
  if (sides.length !== dimensions || !Array.from(sides).every(Number.isInteger)) {
    refuse(`${name} needs ${dimensions === 1 ? `whole elements of ${type.bytes} bytes, or a shape [count]` : "a shape [height, width]"}`);
  }
  if (data) checkedData(name, type, data, sides);
  if (buffer && (buffer.size !== Math.max(1, product(sides)) * type.bytes || (buffer.usage & usage()) !== usage())) {
    refuse(`${name} must be a GPUBuffer of ${product(sides) * type.bytes} bytes, for STORAGE, COPY_SRC and COPY_DST`);
  }
  if (role === "input" && !buffer && !data) refuse(`${name} needs data or a buffer`);
  return { buffer, data, shape: [...sides] };
}

const isField = (type) => type.name.startsWith("Field[") && !type.fields;
const storageOf = (type) => JSON.stringify([isField(type) ? type.name : type.scalar, type.shape, type.fields?.map((f) => [f.name, storageOf(f.type)])]);

// A field's first two words are the blocks that it needed, with two bits for faults, and its room.
async function fieldFailure(device, fields) {
  const staging = device.createBuffer({ size: 8 * fields.length, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = device.createCommandEncoder();
  fields.sort((a, b) => a.buffer.size - b.buffer.size); // A graph's notes name the step that failed first.
  fields.forEach(({ buffer }, at) => encoder.copyBufferToBuffer(buffer, 0, staging, 8 * at, 8));
  device.queue.submit([encoder.finish()]);
  try {
    await staging.mapAsync(GPUMapMode.READ);
    const words = new Uint32Array(staging.getMappedRange()), at = fields.findIndex((_, n) => words[2 * n] > words[2 * n + 1]);
    if (at < 0) return null;
    const [needed, room] = words.subarray(2 * at), field = `the field ${fields[at].name.split(":").pop()}`;
    if (needed & (1 << 30)) return { message: `${field} has no header` };
    if (needed >>> 31) return { message: `${field} cannot get new blocks from a kernel that runs over its active cells` };
    return { message: `${field} ran out of blocks: it needs at least ${needed}, and has room for ${room}` };
  } catch (error) {
    return error;
  } finally {
    staging.destroy();
  }
}

// The host

async function ownDevice() {
  const adapter = (await globalThis.navigator?.gpu?.requestAdapter()) ?? refuse("this browser has no WebGPU adapter");
  const requiredLimits = {}; // The defaults allow only 8 arrays, of 128 MB each.
  for (const name in adapter.limits) if (typeof adapter.limits[name] === "number") requiredLimits[name] = adapter.limits[name];
  return adapter.requestDevice({ requiredLimits });
}

// A lost device takes every call and does nothing. One watcher serves all its Hosts, and keeps none alive.
const losses = new WeakMap();

function watchForLoss(device) {
  if (losses.has(device)) return;
  losses.set(device, null);
  device.lost?.then((loss) => losses.set(device, loss));
}

function unlessLost(device) {
  const loss = losses.get(device);
  return loss ? refuse(`the GPU device was lost: ${loss.message || loss.reason}`) : device;
}

export class Host {
  #device; #ownsDevice; #shader; #arrays = null; #scratch = new Map(); #uniforms = null;
  #values = {}; #frames = 0; #errors = Promise.resolve(null); #changing = false;

  static async create(bundle, { device, entry } = {}) {
    const host = new Host();
    host.#shader = { bundle, entry: find(bundle.manifest.entries, "entry", entry ?? bundle.entries[0]), chosen: entry };
    host.#ownsDevice = !device;
    host.#device = device ?? (await ownDevice());
    watchForLoss(host.#device);
    return host;
  }

  get parameters() { return this.#shader.entry.parameters; }
  get arrays() { return Object.freeze(Object.fromEntries(this.#running())); }

  async init(arrays = {}, values = {}) {
    if (this.#alive() && this.#arrays) refuse("this Host is running: shutdown() comes first");
    await this.#change(this.#shader, arrays, structuredClone(values), new Map());
    this.#frames = 0;
  }

  async swap(bundle, arrays = {}) {
    const old = this.#running(), { chosen } = this.#shader, values = [], kept = new Map();
    const entry = find(bundle.manifest.entries, "entry", chosen ?? bundle.entries[0]);
    for (const { name, type } of entry.parameters) {
      try {
        if (flatten(name, type, own(this.#values, name))) values.push([name, this.#values[name]]);
      } catch { /* It is unset or no longer fits, and so has its default. */ }
    }
    for (const { name, type, dimensions } of entry.arrays.filter(({ name }) => old.has(name) && !own(arrays, name))) {
      const array = old.get(name);
      if (storageOf(array.type) === storageOf(type) && array.shape.length === dimensions) kept.set(name, array);
    }
    await this.#change({ bundle, entry, chosen }, arrays, Object.fromEntries(values), kept);
  }

  frame(values = {}) {
    const shapes = new Map([...this.#running()].map(([name, array]) => [name, array.shape]));
    const all = { ...this.#values, ...structuredClone(values) };
    const run = prepare(this.#shader, all, shapes, this.#frames, this.#device.limits);
    const buffers = new Map([...this.#arrays].map(([name, array]) => [name, array.buffer]));
    this.#watched(() => this.#play(run, buffers));
    this.#values = all;
    this.#frames++;
  }

  async wait() {
    await this.#finished(() => this.#running());
    await this.#device?.queue.onSubmittedWorkDone();
    unlessLost(this.#device);
  }

  shutdown() {
    this.#replaceArrays(null);
    this.#shader = { ...this.#shader, pipelines: null };
  }

  dispose() {
    this.shutdown();
    if (this.#ownsDevice) this.#device?.destroy();
    this.#device = null;
  }

  [Symbol.dispose ?? Symbol.for("Symbol.dispose")]() { this.dispose(); }

  #alive() { return unlessLost(this.#device ?? refuse("this Host has been disposed of")); }
  #running() { return this.#alive() && (this.#arrays ?? refuse("this Host needs init() first")); }

  #replaceArrays(next) {
    const old = [...(this.#arrays?.values() ?? []), ...this.#scratch.values()];
    old.reverse().filter((array) => next?.get(array.name) !== array).forEach(release);
    this.#uniforms?.destroy();
    [this.#arrays, this.#scratch, this.#uniforms] = [next, new Map(), null];
  }

  // WebGPU reports a failure later, so it is kept for whoever next waits.
  #watched(work) {
    const device = this.#alive();
    for (const filter of ["validation", "out-of-memory"]) device.pushErrorScope(filter);
    try {
      work();
    } finally {
      const scopes = [this.#errors, device.popErrorScope(), device.popErrorScope()];
      this.#errors = Promise.all(scopes).then((errors) => errors.find(Boolean), (error) => error);
    }
  }

  #finished = async (work) => {
    this.#watched(work);
    const errors = this.#errors;
    this.#errors = Promise.resolve(null);
    if (await errors) refuse(`the GPU failed: ${(await errors).message}`);
  };

  async #change(shader, given, values, kept) {
    if (this.#changing) refuse("this Host is still in init() or swap()");
    const named = shader.entry.arrays.filter(({ role }) => role === "input" || role === "output");
    const parts = new Map(Object.entries(given).map(([name, it]) => [name, loanOrContents(find(named, "array", name), it)]));
    const known = new Map([...kept, ...parts]), before = this.#shader;
    for (const { name, role } of named) {
      const buffer = known.get(name)?.buffer, sharing = [...known.values()].filter((other) => other.buffer === buffer);
      if (buffer && role === "output" && sharing.length > 1) refuse(`${name} is written, so it must be its own buffer`);
    }
    const run = prepare(shader, values, new Map([...known].map(([name, it]) => [name, it.shape])), 0, this.#device.limits);
    this.#changing = true;
    const pipelines = await compile(this.#device, shader).finally(() => { this.#changing = false; });
    if (this.#shader !== before) refuse("this Host was shut down meanwhile");
    const arrays = new Map();
    this.#watched(() => named.forEach((each) => {
      const { buffer, data } = parts.get(each.name) ?? {};
      arrays.set(each.name, kept.get(each.name) ?? hostArray(this.#device, this.#finished, each, run.shapeOf(each.name), buffer));
      if (data) arrays.get(each.name).write(data);
    }));
    this.#replaceArrays(arrays);
    [this.#shader, this.#values] = [{ ...shader, pipelines }, values];
  }

  #inner(name, type, shape, file) {
    let array = this.#scratch.get(name);
    if (`${array?.shape}` !== `${shape}`) {
      if (array) release(array);
      this.#scratch.set(name, (array = hostArray(this.#device, this.#finished, { name, type }, shape)));
      if (file) this.#device.queue.writeBuffer(array.buffer, 0, this.#shader.bundle.files.get(file));
    }
    return array.buffer;
  }

  #play({ commands, blocks, shapeOf }, buffers) {
    const device = this.#device, { bundle, entry, pipelines } = this.#shader, homes = new Map(buffers);
    let encoder = device.createCommandEncoder(), pass = null, threads = 0, end = 0;
    const outside = () => { pass?.end(); pass = null; return encoder; };
    const copy = (from, to) => outside().copyBufferToBuffer(from, 0, to, 0, to.size);
    for (const { name, type, file, role } of entry.arrays.filter(({ name }) => !buffers.has(name))) {
      buffers.set(name, this.#inner(name, type, shapeOf(name), file));
      if (role === "temporary") encoder.clearBuffer(buffers.get(name));
    }
    for (const { type, file } of [...pipelines.values()].flatMap(({ code }) => code.bindings).filter(({ file }) => file)) {
      buffers.set(`\0${file}`, this.#inner(`\0${file}`, type, [bundle.files.get(file).length / type.bytes], file));
    }
    const step = device.limits.minUniformBufferOffsetAlignment;
    const offsets = blocks.map((block) => {
      const start = end;
      end += Math.ceil(block.byteLength / step) * step;
      return start;
    });
    if (!(this.#uniforms?.size >= end)) {
      this.#uniforms?.destroy();
      this.#uniforms = device.createBuffer({ size: end, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
    }
    const joined = new Int32Array(end / 4), groups = new Map(), numbers = new Map([...buffers.values()].map((b, n) => [b, n]));
    blocks.forEach((block, at) => joined.set(block, offsets[at] / 4));
    device.queue.writeBuffer(this.#uniforms, 0, joined);

    const dispatch = (command, bound) => {
      const { pipeline, layout, code } = pipelines.get(command.program);
      const key = `${bound.map((buffer) => numbers.get(buffer))} ${command.program}`;
      if (!groups.has(key)) {
        const resources = [{ buffer: this.#uniforms, size: code.uniform_bytes }, ...bound.map((buffer) => ({ buffer }))];
        groups.set(key, device.createBindGroup({ layout, entries: resources.map((resource, binding) => ({ binding, resource })) }));
      }
      pass ??= encoder.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, groups.get(key), [offsets[command.block]]);
      pass.dispatchWorkgroups(...command.groups);
      if ((threads += command.threads) >= THREADS_A_SUBMISSION) {
        device.queue.submit([outside().finish()]);
        [encoder, threads] = [device.createCommandEncoder(), 0];
      }
    };
    const play = (list) => list.forEach((command) => {
      const bound = command.arrays?.map((name) => buffers.get(name));
      if (command.step === "dispatch") dispatch(command, bound);
      else if (command.step === "repeat") for (let round = 0; round < command.times; round++) play(command.steps);
      else if (command.step === "swap") command.arrays.forEach((name, at) => buffers.set(name, bound[1 - at]));
      else if (command.step === "copy") copy(...bound);
      else outside().clearBuffer(bound[0]);
    });
    play(commands);
    for (const [name, home] of homes) if (buffers.get(name) !== home) copy(buffers.get(name), home);
    device.queue.submit([outside().finish()]);
    const written = entry.arrays.filter(({ type, role }) => isField(type) && (role === "output" || role === "temporary"));
    if (!written.length) return;
    const failure = fieldFailure(device, written.map(({ name }) => ({ name, buffer: buffers.get(name) })));
    this.#errors = Promise.all([this.#errors, failure]).then((errors) => errors.find(Boolean));
  }
}

const programsOf = (steps) => steps.flatMap((step) => step.program ?? programsOf(step.steps ?? []));

async function compile(device, { bundle, entry }) {
  return new Map(await Promise.all([...new Set(programsOf(entry.steps))].map(async (name) => {
    const code = find(bundle.manifest.programs, "program", name).wgsl;
    const kinds = code.bindings.map(({ writable }) => ({ type: writable ? "storage" : "read-only-storage" }));
    kinds.unshift({ type: "uniform", hasDynamicOffset: true, minBindingSize: code.uniform_bytes });
    device.pushErrorScope("validation");
    const entries = kinds.map((buffer, binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer }));
    const layout = device.createBindGroupLayout({ entries });
    const module = device.createShaderModule({ label: code.file, code: new TextDecoder().decode(bundle.files.get(code.file)) });
    const whole = device.createPipelineLayout({ bindGroupLayouts: [layout] });
    try {
      const error = await device.popErrorScope();
      if (error) throw error;
      const pipeline = await device.createComputePipelineAsync({ layout: whole, compute: { module, entryPoint: code.entry } });
      return [name, { pipeline, layout, code }];
    } catch (error) {
      unlessLost(device);
      return refuse(`${code.file} does not compile: ${error.message}`);
    }
  })));
}

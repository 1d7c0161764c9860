// The GPU types come from TypeScript's DOM library, or from the package @webgpu/types.

/** Every refusal and failure of this module. */
export class ShadeloomError extends Error {}

/** How an element lies in an array: scalars in C order, padded only to four bytes. */
export interface Type {
  readonly name: string;
  readonly bytes: number;
  readonly shape: readonly number[];
  readonly scalar?: "f32" | "i32" | "u32" | "bool" | "f16" | "unorm16" | "unorm8";
  readonly fields?: readonly { name: string; offset: number; type: Type }[];
}

/** A number or a boolean, an array for each axis of a shape, and an object for a struct. */
export type Value = number | boolean | readonly Value[] | Contents | { readonly [field: string]: Value };
export type Values = Readonly<Record<string, Value>>;

export interface Parameter {
  readonly name: string;
  readonly type: Type;
  readonly default?: Value;
  readonly min?: number;
  readonly max?: number;
  readonly description?: string;
}

export interface Bundle {
  readonly name: string;
  readonly kind: "material" | "kernel" | "graph";
  readonly description: string;
  /** The first is the default. */
  readonly entries: readonly string[];
  /** As bundle.schema.json describes it. */
  readonly manifest: unknown;
}

/** From the address of a folder or a zip, or from a zip's bytes. Checksums are verified. */
export function loadBundle(source: string | URL | Blob | BufferSource): Promise<Bundle>;

/** The array of the type's scalar: Uint32Array for bool, and Uint8Array for a struct of mixed ones. */
export type Contents = Float32Array | Int32Array | Uint32Array | Uint16Array | Uint8Array | Uint8ClampedArray;

/** An image's first row is its bottom one. */
export type Shape = readonly [count: number] | readonly [height: number, width: number];

/** Contents to upload, a buffer to borrow, or an output's shape. An image always needs its shape. */
export type Given =
  | Contents
  | GPUBuffer
  | { data: Contents; shape?: Shape }
  | { buffer: GPUBuffer; shape?: Shape }
  | { shape: Shape };

/** The caller's buffer, which the Host never destroys. */
export interface BorrowedArray {
  readonly name: string;
  readonly type: Type;
  readonly shape: Shape;
  /** Like every method, it throws once the array is released. */
  readonly buffer: GPUBuffer;
  read(): Promise<Contents>;
  write(data: Contents): void;
}

/** A buffer that the Host made, and destroys when it shuts down. */
export interface OwnedArray extends BorrowedArray {
  close(): void;
}

export class Host implements Disposable {
  private constructor();
  /** A device that is given is borrowed. Otherwise the Host makes one with all the adapter's limits, and `dispose` destroys it. */
  static create(bundle: Bundle, options?: { device?: GPUDevice; entry?: string }): Promise<Host>;
  readonly parameters: readonly Parameter[];
  /** The inputs and outputs, between `init` and `shutdown`. */
  readonly arrays: Readonly<Record<string, BorrowedArray | OwnedArray>>;
  /** Compiles, and makes or borrows every input and output. */
  init(arrays?: Readonly<Record<string, Given>>, values?: Values): Promise<void>;
  /** Queues one run. Values stay set for later frames, and outputs keep their contents. */
  frame(values?: Values): void;
  /** Resolves when all frames so far are done, and rejects if WebGPU refused one. */
  wait(): Promise<void>;
  /**
   * Goes on with another bundle, keeping each array and value whose name and type it shares.
   * Frames may go on meanwhile. If anything is refused, the old bundle stays.
   */
  swap(bundle: Bundle, arrays?: Readonly<Record<string, Given>>): Promise<void>;
  /** Releases arrays, newest first, and then pipelines. `init` may follow. */
  shutdown(): void;
  /** Shuts down, and then destroys the device if it is the Host's own. */
  dispose(): void;
  [Symbol.dispose](): void;
}

// Compiled, never run. Each expected error fails the test if the declarations let it pass.
import { type BorrowedArray, Host, loadBundle } from "./shadeloom.js";

declare const device: GPUDevice, buffer: GPUBuffer, borrowed: BorrowedArray;

using host = await Host.create(await loadBundle("bundle.zip"), { device, entry: "texels" });
await host.init({ values: new Int32Array(4), image: { buffer, shape: [2, 2] } }, { gain: 2 });
host.frame({ tint: [1, 0, 0], stripes: { count: 3, on: true } });
const array = host.arrays["image"];
const length: number = (await array.read()).length + host.parameters[0].type.bytes;
if ("close" in array) array.close();

// @ts-expect-error
borrowed.close();
// @ts-expect-error
host.frame({ gain: "2" });
// @ts-expect-error
await host.init({ values: [length] });

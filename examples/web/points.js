import { Vector3 } from "three";

const FLOATS = 14; // uv, position, normal, along_u, along_v

/** The point of a mesh under each texel, as the entry "texels" takes it. It fills no margins. */
export function pointsOf({ index, attributes }, width, height) {
  const points = new Float32Array(width * height * FLOATS);
  const zUp = (from, at) => new Vector3(from.getX(at), -from.getZ(at), from.getY(at));
  for (let first = 0; first < index.count; first += 3) {
    const corners = [0, 1, 2].map((corner) => index.getX(first + corner));
    const [us, vs] = [corners.map((at) => attributes.uv.getX(at)), corners.map((at) => attributes.uv.getY(at))];
    const area = (us[1] - us[0]) * (vs[2] - vs[0]) - (us[2] - us[0]) * (vs[1] - vs[0]);
    if (!area) continue;
    // How each corner's weight changes with u and with v.
    const byU = [0, 1, 2].map((c) => (vs[(c + 1) % 3] - vs[(c + 2) % 3]) / area);
    const byV = [0, 1, 2].map((c) => (us[(c + 2) % 3] - us[(c + 1) % 3]) / area);
    const [positions, normals] = [attributes.position, attributes.normal].map((from) => corners.map((at) => zUp(from, at)));
    const blend = (vectors, weights) => vectors.reduce((sum, v, c) => sum.addScaledVector(v, weights[c]), new Vector3());
    const slopes = [...blend(positions, byU), ...blend(positions, byV)];
    const span = (list, size) => [Math.max(0, Math.floor(Math.min(...list) * size)), Math.min(size, Math.max(...list) * size)];
    const [[left, right], [bottom, top]] = [span(us, width), span(vs, height)];
    for (let y = bottom; y < top; y++) {
      for (let x = left; x < right; x++) {
        const u = (x + 0.5) / width, v = (y + 0.5) / height;
        const weights = [0, 1, 2].map((c) => 1 + byU[c] * (u - us[c]) + byV[c] * (v - vs[c]));
        if (Math.min(...weights) < -1e-4) continue;
        points.set([u, v, ...blend(positions, weights), ...blend(normals, weights), ...slopes], (y * width + x) * FLOATS);
      }
    }
  }
  return points;
}

import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import { Host, loadBundle } from "../../hosts/shadeloom.js";
import { controlsFor } from "./controls.js";
import { pointsOf } from "./points.js";

const query = new URLSearchParams(location.search);
const address = query.get("bundle") ?? "bundle";
const height = Number(query.get("height") ?? 384), width = 6 * height; // The tube is long and thin.
const [title, form, button, status] = ["h1", "form", "button", "p"].map((tag) => document.querySelector(tag));

const renderer = new THREE.WebGLRenderer({ antialias: true });
renderer.toneMapping = THREE.NeutralToneMapping;
document.body.append(renderer.domElement);
const scene = new THREE.Scene();
scene.background = new THREE.Color("#22252a");
scene.environment = new THREE.PMREMGenerator(renderer).fromScene(new RoomEnvironment(), 0, 0.1, 100, { size: Math.min(height, 128) }).texture;
const camera = new THREE.PerspectiveCamera(35, 1, 0.1, 50);
camera.position.set(1, 1, 7);

const maps = {};
for (const name of ["base_color", "orm", "normal", "emission"]) {
  maps[name] = Object.assign(new THREE.DataTexture(null, width, height), {
    colorSpace: name === "base_color" || name === "emission" ? THREE.SRGBColorSpace : THREE.NoColorSpace,
    wrapS: THREE.RepeatWrapping, wrapT: THREE.RepeatWrapping, generateMipmaps: true,
    magFilter: THREE.LinearFilter, minFilter: THREE.LinearMipmapLinearFilter,
  });
}
const model = new THREE.Mesh(
  new THREE.TorusKnotGeometry(1, 0.4, 200, 40),
  new THREE.MeshStandardMaterial({
    map: maps.base_color, normalMap: maps.normal, emissiveMap: maps.emission, emissive: "white",
    aoMap: maps.orm, roughnessMap: maps.orm, metalnessMap: maps.orm, metalness: 1,
  }),
);

function draw() {
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
  renderer.render(scene, camera);
}
addEventListener("resize", draw);
new OrbitControls(camera, renderer.domElement).addEventListener("change", draw);

let host, pending = null, isShading = false;
const values = {};
const telling = (work) => work.catch((error) => { status.textContent = error.message; });

// A slider moves faster than a slow GPU shades, so only its latest position is run.
async function shade(changes) {
  Object.assign(values, changes);
  pending = { ...pending, ...changes };
  if (isShading) return;
  isShading = true;
  status.textContent = "Shading";
  try {
    while (pending) {
      const next = pending;
      pending = null;
      host.frame(next);
      const found = await Promise.all(Object.keys(maps).map((name) => host.arrays[`map:${name}`].read()));
      Object.values(maps).forEach((map, at) => { map.image.data = found[at]; map.needsUpdate = true; });
      scene.add(model);
      draw();
    }
    status.textContent = "Ready";
  } finally {
    isShading = false;
  }
}

async function load() {
  const bundle = await loadBundle(address);
  if (host) {
    await host.swap(bundle);
  } else {
    host = await Host.create(bundle, { entry: "texels" });
    await host.init({ "surface:points": { data: pointsOf(model.geometry, width, height), shape: [height, width] } });
  }
  title.textContent = bundle.name;
  form.replaceChildren(...controlsFor(host.parameters, values, (changes) => telling(shade(changes))));
  button.disabled = false;
  await shade({});
}
button.onclick = () => telling(load());
telling(load());

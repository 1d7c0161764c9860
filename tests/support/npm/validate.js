// Prints the Khronos validator's reports on the files named, as one JSON array.
const fs = require("node:fs");
const path = require("node:path");
const { validateBytes } = require("gltf-validator");

const read = (file) => new Uint8Array(fs.readFileSync(file));
const validate = (file) =>
  validateBytes(read(file), {
    uri: file,
    externalResourceFunction: async (uri) =>
      read(path.resolve(path.dirname(file), decodeURIComponent(uri))),
  });

Promise.all(process.argv.slice(2).map(validate)).then(
  (reports) => console.log(JSON.stringify(reports)),
  (error) => {
    console.error(String(error));
    process.exitCode = 1;
  },
);

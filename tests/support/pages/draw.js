// One job of support/drawing.py, in WebGL 2. It gives the floats of the picture, in base64.
const gl = document.createElement("canvas").getContext("webgl2");
for (const name of ["EXT_color_buffer_float", "OES_texture_float_linear"]) {
  if (!gl.getExtension(name)) throw new Error(`WebGL lacks ${name}`);
}

const numbers = (array, Kind = Float32Array) =>
  new Kind(Uint8Array.from(atob(array.base64), (c) => c.charCodeAt(0)).buffer);

function link(job) {
  const program = gl.createProgram();
  for (const [kind, source] of [[gl.VERTEX_SHADER, job.vertex], [gl.FRAGMENT_SHADER, job.fragment]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(gl.getShaderInfoLog(shader));
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
  return program;
}

function setUniforms(program, uniforms) {
  const kinds = { FLOAT: ["f", Float32Array], INT: ["i", Int32Array], UNSIGNED_INT: ["ui", Uint32Array], BOOL: ["i", Int32Array] };
  for (let index = 0; index < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); index++) {
    const { name, type } = gl.getActiveUniform(program, index);
    const place = gl.getUniformLocation(program, name);
    for (const size of [1, 2, 3, 4]) {
      if (type === gl[`FLOAT_MAT${size}`]) gl[`uniformMatrix${size}fv`](place, false, numbers(uniforms[name]));
      for (const [kind, [letters, Kind]] of Object.entries(kinds)) {
        if (type !== gl[size > 1 ? `${kind}_VEC${size}` : kind]) continue;
        gl[`uniform${size}${letters}v`](place, numbers(uniforms[name], Kind));
      }
    }
  }
}

function setSampler(program, { names, filter, wrap, levels }, unit) {
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  levels.forEach((level, index) => {
    const [height, width] = level.shape;
    gl.texImage2D(gl.TEXTURE_2D, index, gl.RGBA32F, width, height, 0, gl.RGBA, gl.FLOAT, numbers(level));
  });
  const isLinear = filter === "linear";
  const mode = { repeat: gl.REPEAT, clamp: gl.CLAMP_TO_EDGE, mirror: gl.MIRRORED_REPEAT }[wrap];
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, isLinear ? gl.LINEAR_MIPMAP_LINEAR : gl.NEAREST);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, isLinear ? gl.LINEAR : gl.NEAREST);
  for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, axis, mode);
  gl.uniform1i(gl.getUniformLocation(program, names[0]), unit);
}

window.draw = (job) => {
  const program = link(job), [width, height] = job.size;
  gl.useProgram(program);
  setUniforms(program, job.uniforms);
  job.samplers.forEach((sampler, unit) => setSampler(program, sampler, unit));
  gl.bindVertexArray(gl.createVertexArray());
  job.attributes.forEach((attribute, location) => {
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, numbers(attribute), gl.STATIC_DRAW);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, attribute.shape[1] ?? 1, gl.FLOAT, false, 0, 0);
  });
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  for (const [format, use] of [[gl.RGBA32F, gl.COLOR_ATTACHMENT0], [gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT]]) {
    const buffer = gl.createRenderbuffer();
    gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
    gl.renderbufferStorage(gl.RENDERBUFFER, format, width, height);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, use, gl.RENDERBUFFER, buffer);
  }
  gl.viewport(0, 0, width, height);
  gl.enable(gl.DEPTH_TEST);
  gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
  gl.drawArraysInstanced(gl.TRIANGLES, 0, job.attributes[0].shape[0], job.instances);
  const pixels = new Float32Array(4 * width * height);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.FLOAT, pixels);
  const error = gl.getError();
  if (error) throw new Error(`WebGL error ${error}`);
  return btoa(Array.from(new Uint8Array(pixels.buffer), (byte) => String.fromCharCode(byte)).join(""));
};

// Draws a scene with three.js. It needs no physics: the SDK has already predicted and smoothed every body.
import type { Scene } from 'roomkeep/client';
import * as THREE from 'three';
import { BALL_RADIUS, CRATE_SIZE, FLOOR_RADIUS } from '../level.js';
import type { TumbleSchema } from '../rules.js';

/** By player. The first is that of a crate that nobody has touched. */
export const COLORS = ['#d8c3a0', '#ff6b6b', '#4dabf7', '#69db7c', '#ffd43b'];

export function createPicture(canvas: HTMLCanvasElement): (w: Scene<TumbleSchema> | undefined) => void {
  const renderer = new THREE.WebGLRenderer({ canvas, antialias: true, alpha: true });
  renderer.shadowMap.enabled = true;
  const camera = new THREE.PerspectiveCamera(40);
  const stage = createStage();

  function fit(): void {
    renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    renderer.setSize(innerWidth, innerHeight, false);
    camera.aspect = innerWidth / innerHeight;
    // Further back on a narrow screen, so that the whole floor shows.
    camera.position.set(0, 16, 18).multiplyScalar(Math.max(1, 1.05 / camera.aspect));
    camera.lookAt(0, -1, 0);
    camera.updateProjectionMatrix();
  }
  addEventListener('resize', fit);
  fit();

  const ballShape = new THREE.IcosahedronGeometry(BALL_RADIUS, 1);
  const crateShape = new THREE.BoxGeometry(CRATE_SIZE, CRATE_SIZE, CRATE_SIZE);
  const crateEdges = new THREE.EdgesGeometry(crateShape);
  const edgeInk = new THREE.LineBasicMaterial({ color: '#3b2f2f' });
  const paints = COLORS.map((color) => new THREE.MeshLambertMaterial({ color, flatShading: true }));
  const meshes = new Map<number, THREE.Mesh>();

  /** Keyed by Rapier's body, which never changes its shape. */
  function meshFor(index: number, isBall: boolean): THREE.Mesh {
    if (!meshes.has(index)) {
      const mesh = new THREE.Mesh(isBall ? ballShape : crateShape);
      if (!isBall) mesh.add(new THREE.LineSegments(crateEdges, edgeInk));
      mesh.castShadow = mesh.receiveShadow = true;
      meshes.set(index, mesh);
      stage.add(mesh);
    }
    return meshes.get(index)!;
  }

  function placeBodies(w: Scene<TumbleSchema>): void {
    const b = w.Body;
    for (const e of w.query(b)) {
      const isBall = w.has(e, w.Ball);
      const mesh = meshFor(b.index[e], isBall);
      mesh.visible = true;
      mesh.material = paints[isBall ? w.owner(e) : w.Crate.painter[e]];
      mesh.position.set(b.x[e], b.y[e], b.z[e]);
      mesh.quaternion.set(b.qx[e], b.qy[e], b.qz[e], b.qw[e]).normalize();
    }
  }

  return (w) => {
    for (const mesh of meshes.values()) mesh.visible = false;
    if (w) placeBodies(w);
    renderer.render(stage, camera);
  };
}

function createStage(): THREE.Scene {
  const shape = new THREE.CylinderGeometry(FLOOR_RADIUS, FLOOR_RADIUS, 1, 64);
  const floor = new THREE.Mesh(shape, new THREE.MeshLambertMaterial({ color: '#5c8d89' }));
  floor.position.y = -0.5;
  floor.receiveShadow = true;

  const sun = new THREE.DirectionalLight('#fff1dc', 2.2);
  sun.position.set(-8, 16, 6);
  sun.castShadow = true;
  sun.shadow.mapSize.setScalar(1024);
  sun.shadow.normalBias = 0.04;
  const reach = FLOOR_RADIUS + 1;
  Object.assign(sun.shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach });
  return new THREE.Scene().add(floor, sun, new THREE.HemisphereLight('#cfe0ff', '#6b5b8c', 1.3));
}

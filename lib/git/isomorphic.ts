// Imported on first use, and through this file, so that the bundle holds only the one function of it that forge calls.
export { writeObject } from "isomorphic-git";

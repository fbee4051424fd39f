import type { Ecosystem } from "./ecosystem.ts";

export const dotnet: Ecosystem = {
  hosts: ["api.nuget.org", "globalcdn.nuget.org"],
  caches: [".nuget/packages"],
  macCaches: [],
  settings: [],
  otherSettings: ["nuget.config", "NuGet.Config"],
  variables: /^NUGET(_|$)/i,
};

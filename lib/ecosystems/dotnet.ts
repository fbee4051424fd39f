import type { Ecosystem } from "./ecosystem.ts";

export const dotnet: Ecosystem = {
  name: ".NET",
  manifests: { "*.{sln,csproj}": [] },
  installSettings: /\.csproj$/,

  testFiles: ["**/*{Test,Tests,Spec}.cs"],

  publishing: ["nuget push"],
  toolVariables: /^DOTNET_ROOT$/,

  hosts: ["api.nuget.org", "globalcdn.nuget.org"],
  caches: [".nuget/packages"],
  otherSettings: ["nuget.config", "NuGet.Config"],
  variables: /^NUGET(_|$)/i,
};

import type { Ecosystem, Inside } from "./ecosystem.ts";

function proxyUrl(host?: string, port = "80", user?: string, password = ""): string | undefined {
  const login = user ? `${encodeURIComponent(user)}:${encodeURIComponent(password)}@` : "";
  return host && `http://${login}${host}:${port}`;
}

function mavenProxy(text: string): string | undefined {
  const proxies = text.match(/<proxy>[\s\S]*?<\/proxy>/g) ?? [];
  const active = proxies.find((proxy) => !/<active>\s*false/.test(proxy)) ?? "";
  const element = (name: string) => new RegExp(`<${name}>\\s*([^<]*?)\\s*<`).exec(active)?.[1];
  return proxyUrl(element("host"), element("port") ?? "8080", element("username"), element("password"));
}

function gradleProxy(text: string): string | undefined {
  const property = (name: string) =>
    new RegExp(`^systemProp\\.https?\\.proxy${name}\\s*=\\s*(\\S+)`, "m").exec(text)?.[1];
  return proxyUrl(property("Host"), property("Port"), property("User"), property("Password"));
}

/** Java reads none of the usual variables. It takes its home from the system's list of users, and its proxy from properties. */
function javaProperties({ home, tmp, isMac, proxyPort }: Inside): Record<string, string | number | boolean> {
  return {
    "user.home": home,
    // Seatbelt does not take an IPv4 address on an IPv6 socket for loopback.
    ...(isMac && { "java.io.tmpdir": tmp, "java.net.preferIPv4Stack": true }),
    ...(proxyPort && {
      "http.proxyHost": "127.0.0.1",
      "http.proxyPort": proxyPort,
      "https.proxyHost": "127.0.0.1",
      "https.proxyPort": proxyPort,
      // Maven 3.9 and Maven 4 ignore the four above without these.
      "aether.connector.http.useSystemProperties": true,
      "aether.transport.apache.useSystemProperties": true,
    }),
  };
}

export const jvm: Ecosystem = {
  hosts: [
    ...["repo.maven.apache.org", "repo1.maven.org", "maven.google.com", "dl.google.com"],
    ...["plugins.gradle.org", "plugins-artifacts.gradle.org", "services.gradle.org", "downloads.gradle.org"],
  ],
  caches: [".m2/repository", ".m2/wrapper", ".gradle/wrapper", ".gradle/caches"],
  macCaches: [],
  settings: [
    { name: ".m2/settings.xml", proxy: { pattern: /<proxies>[\s\S]*?<\/proxies>/g, urlIn: mavenProxy } },
    {
      name: ".gradle/gradle.properties",
      folderVariable: "GRADLE_USER_HOME",
      proxy: { pattern: /^systemProp\.https?\.(proxy\w+|nonProxyHosts)\b.*/gm, urlIn: gradleProxy },
    },
  ],
  otherSettings: [".mvn/wrapper/maven-wrapper.properties", "/etc/maven/settings.xml"],
  variables: /^(MAVEN|ORG_GRADLE)(_|$)/,
  movesTheHome: /^GRADLE_USER_HOME$/,
  variablesInside(inside) {
    const options = Object.entries(javaProperties(inside)).map(([name, value]) => `-D${name}=${value}`);
    const quoted = options.map((option) => (/[\s']/.test(option) ? `"${option}"` : option));
    return { JAVA_TOOL_OPTIONS: [inside.env.JAVA_TOOL_OPTIONS ?? [], quoted].flat().join(" ") };
  },
  noise: /^Picked up JAVA_TOOL_OPTIONS: .*\n/gm,
};

import type { Ecosystem, Folder, Inside, Way } from "./ecosystem.ts";
import { anyOf, ciSteps } from "./shared.ts";

const MAVEN_TESTS = /\bmvnw? (?!.*(skipTests|test\.skip))(.* )?(test|package|verify|install|integration-test)(?= |$)/;
const GRADLE_TESTS = /\bgradlew? (?!.*-x test)(.* )?(\S*:)?(\w*[tT]ests?|check|build)(?= |$)/;

/** The manifests of a project's modules, and of theirs. */
function modulesOf(folder: Folder, prefix = ""): string[] {
  const pom = folder.text(`${prefix}pom.xml`).replace(/<!--[\s\S]*?-->/g, "");
  const names = pom.match(/(?<=<(module|subproject)>\s*(\.\/)?)\w[^<\s]*?(?=\/?\s*<)/g) ?? [];
  return names.flatMap((name) => [`${prefix}${name}/*`, ...modulesOf(folder, `${prefix}${name}/`)]);
}

/** A wrapper that was committed on Windows is not executable. */
const wrapper = (folder: Folder, name: string) => (folder.isExecutable(name) ? `./${name}` : `sh ./${name}`);

function maven(folder: Folder): Way {
  const ofCi = ciSteps(folder, MAVEN_TESTS);
  const ciHasNoWrapper = ofCi.length > 0 && ofCi.every(({ text }) => !text.includes("mvnw"));
  const hasWrapper = folder.has("mvnw") && folder.has(".mvn/wrapper/maven-wrapper.properties");
  // Integration tests run only after packaging, and a module may need another's package.
  const ciVerifies = ofCi.some(({ words }) => words.includes("verify") || words.includes("install"));
  const hasIntegrationTests = folder.matching(["**/pom.xml"]).some((pom) => folder.text(pom).includes("failsafe"));
  const modules = modulesOf(folder);
  const goal = ciVerifies && (hasIntegrationTests || modules.length > 0) ? "verify" : "test";
  return {
    test: `${hasWrapper && !ciHasNoWrapper ? wrapper(folder, "mvnw") : "mvn"} -B ${goal}`,
    inCi: MAVEN_TESTS,
    covers: modules,
    leftOut: hasIntegrationTests && goal === "test" ? [["mvn verify", "it adds the integration tests"]] : [],
  };
}

function gradle(folder: Folder): Way {
  const builds = folder.matching(["**/*.gradle{,.kts}"]);
  const isMultiplatform = builds.some((file) => /kotlin.{1,2}multiplatform/i.test(folder.text(file)));
  const ownBuilds = builds.filter((file) => /\/settings\.gradle/.test(file)).map((file) => file.replace(/[^/]*$/, ""));
  // A daemon would be ended with its command anyway.
  return {
    test: `${folder.has("gradlew") ? wrapper(folder, "gradlew") : "gradle"} ${isMultiplatform ? "check" : "test"} --no-daemon`,
    inCi: GRADLE_TESTS,
    covers: builds.filter((file) => !ownBuilds.some((own) => file.startsWith(own))),
  };
}

function ways(folder: Folder): Way[] {
  const hasTests = folder.path === "" || folder.matching(["**/src/{test,*Test}/**"]).length > 0;
  const withGradle = folder.matching(["{build,settings}.gradle{,.kts}", "gradlew"]).length > 0 ? [gradle(folder)] : [];
  const withMaven = folder.has("pom.xml") ? [maven(folder)] : [];
  const hasGradleBuild = folder.has("gradlew") && folder.matching(["*.gradle{,.kts}"]).length > 0;
  const all = hasGradleBuild ? [...withGradle, ...withMaven] : [...withMaven, ...withGradle];
  return all.map((way) => (hasTests ? way : { ...way, test: undefined }));
}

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
  name: "the JVM",
  manifests: { "pom.xml": [], "{build,settings}.gradle{,.kts}": [], gradlew: [] },
  ways,
  runsTests: anyOf(MAVEN_TESTS, GRADLE_TESTS),
  watches: /\bgradlew? (.* )?(--continuous|-t)(?= |$)/,
  installSettings: /(^|\/)pom\.xml$|\.gradle(\.kts)?$/,
  output: /^(\.gradle|\.kotlin|maven-status|surefire-reports|.+\.class)$/,

  testFiles: ["**/*{Test,Tests,Spec}.{java,kt,scala}"],

  tools: {
    java: "Install a JDK, such as Debian's default-jdk.",
    mvn: "Install Maven: https://maven.apache.org/install.html",
    gradle: "Install Gradle: https://gradle.org/install",
  },
  complaints: [
    {
      says: /JAVA_HOME (is not set|environment variable is not defined correctly|is set to an invalid)/,
      problem: "Java is not installed, or JAVA_HOME does not lead to it.",
      cure: "Install a JDK, such as Debian's default-jdk, and correct JAVA_HOME or unset it.",
    },
  ],
  publishing: ["gradle publish", "gradlew publish", "mvn deploy", "mvnw deploy"],
  toolVariables: /^((JAVA|ANDROID|MAVEN|M2|GRADLE)_HOME|ANDROID_SDK_ROOT)$/,

  hosts: [
    ...["repo.maven.apache.org", "repo1.maven.org", "maven.google.com", "dl.google.com"],
    ...["plugins.gradle.org", "plugins-artifacts.gradle.org", "services.gradle.org", "downloads.gradle.org"],
  ],
  // Gradle's own site sends the wrapper's download there.
  sharedHosts: { file: "gradle-wrapper.properties", hosts: ["github.com", "release-assets.githubusercontent.com"] },
  caches: [".m2/repository", ".m2/wrapper", ".gradle/wrapper", ".gradle/caches"],
  marksOwnBuild: "maven-metadata-local.xml",
  settings: [
    { name: ".m2/settings.xml", proxy: { pattern: /<proxies>[\s\S]*?<\/proxies>/g, urlIn: mavenProxy } },
    {
      name: ".gradle/gradle.properties",
      folderVariable: "GRADLE_USER_HOME",
      proxy: { pattern: /^systemProp\.https?\.(proxy\w+|nonProxyHosts)\b.*/gm, urlIn: gradleProxy },
    },
    ...["init.gradle", "init.gradle.kts", "init.d/"].map((name) => ({
      name: `.gradle/${name}`,
      folderVariable: "GRADLE_USER_HOME",
    })),
  ],
  otherSettings: [
    ".mvn/wrapper/maven-wrapper.properties",
    "gradle/wrapper/gradle-wrapper.properties",
    "/etc/maven/settings.xml",
  ],
  variables: /^(MAVEN|ORG_GRADLE)(_|$)/,
  movesTheHome: /^GRADLE_USER_HOME$/,
  variablesInside(inside) {
    const options = Object.entries(javaProperties(inside)).map(([name, value]) => `-D${name}=${value}`);
    const quoted = options.map((option) => (/[\s']/.test(option) ? `"${option}"` : option));
    return { JAVA_TOOL_OPTIONS: [inside.env.JAVA_TOOL_OPTIONS ?? [], quoted].flat().join(" ") };
  },
  noise: /^Picked up JAVA_TOOL_OPTIONS: .*\n/gm,
};

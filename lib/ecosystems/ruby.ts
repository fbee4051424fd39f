import type { Ecosystem, Folder, Way } from "./ecosystem.ts";
import { anyOf, ciSteps, command, inTurn } from "./shared.ts";

const RSPEC = /(?<![\w.-])(rspec|rake spec)(?= |$)/;
const TEST_TASK = /\b(rake|rails)( \S+)* test(?= |$)/;
const DEFAULT_TASK = /\brake( default)?$/;

/** The gems that the machine has will do. Any others go into the worktree, since the machine's own folder is read-only. */
function setupOf({ has }: Folder): string | undefined {
  if (!has("Gemfile")) return undefined;
  if (has(".bundle/config")) return "bundle install";
  return "(bundle check || (bundle config set --local path vendor/bundle && bundle install))";
}

function ways(folder: Folder): Way[] {
  const { has, text, matching } = folder;
  const bundled = (line: string) => command(has("Gemfile") && "bundle exec", line);
  const gems = matching(["Gemfile", "*.gemspec", "spec/*helper.rb"]).map(text).join("\n");
  const hasSpecs = matching(["spec/**/*_spec.rb"]).length > 0;
  const usesRspec = hasSpecs && (has(".rspec") || /rspec/i.test(gems) || !/minitest/.test(gems));
  const testFolder = hasSpecs && !usesRspec ? "spec" : "test";
  const hasTests = matching([`${testFolder}/**/{test_*,spec_*,*_test,*_spec}.rb`]).length > 0;

  const loadAll = `ruby -Ilib -I${testFolder} -e 'Dir["./${testFolder}/**/{test_*,spec_*,*_test,*_spec}.rb"].sort.each { |file| require file }'`;
  const hasTestTask = /TestTask\.(new|create)(\(?\s*[:"']test\b|\s*(do|\{|#|$))|task[ (]+:?"?test\b|Hoe\./m.test(
    text("Rakefile"),
  );
  const runner = has("bin/rails") ? "bin/rails test" : bundled(hasTestTask ? "rake test" : loadAll);
  const setup = setupOf(folder);
  const direct: Way = {
    setup,
    test: inTurn(usesRspec && bundled("rspec"), hasTests && runner) ?? (hasTestTask ? runner : undefined),
    inCi: anyOf(RSPEC, TEST_TASK),
    leftOut: has("bin/rails") && has("test/system") ? [["bin/rails test:system", "it needs a browser"]] : [],
  };
  const byDefault: Way = { setup, test: bundled("rake"), inCi: DEFAULT_TASK };
  return has("Rakefile") && ciSteps(folder, DEFAULT_TASK).length > 0 ? [direct, byDefault] : [direct];
}

export const ruby: Ecosystem = {
  name: "Ruby",
  manifests: { Gemfile: ["Gemfile.lock"], "*.gemspec": [], Rakefile: [] },
  ways,
  runsTests: anyOf(RSPEC, TEST_TASK, DEFAULT_TASK),
  watches: /^(bundle exec )?guard( start)?$/,
  installSettings: /\.gemspec$/,
  dependencies: /^(vendor|\.bundle)$/,

  runnerSettings: [".rspec*"],

  tools: {
    ruby: "Install Ruby: https://www.ruby-lang.org/en/documentation/installation",
    bundle: "Install Ruby if you lack it, and then: gem install bundler",
    rake: "gem install rake",
  },
  interpreters: /^ruby$/,
  publishing: ["gem push"],
  toolVariables: /^(GEM_HOME|GEM_PATH|RBENV_ROOT)$/,
  homeTools: [".gem/ruby", ".local/share/gem/ruby"],
  privateFolders: [".gem"],
  outputVariables: /^BUNDLE_PATH$/,

  hosts: ["rubygems.org", "index.rubygems.org"],
  // Bundler keeps a host's credential under that host's name, with two underscores for each dot.
  settings: [{ name: ".bundle/config", credentialKeys: /^BUNDLE_(?!(BUILD|LOCAL|MIRROR)__|GEM__[A-Z]+$).+__/ }],
  otherSettings: [".bundle/config"],
  variables: /^BUNDLE(_|$)/,
};

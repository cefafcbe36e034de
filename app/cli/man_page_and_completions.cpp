#include "app/cli/man_page_and_completions.h"

#include "core/text/strings.h"

#include <CLI/CLI.hpp>

#include <format>

namespace matchbench::cli {
namespace {

std::string escapeRoff(std::string_view text) {
    return "\\&" + replaceAll(replaceAll(text, "\\", "\\e"), "-", "\\-");
}

// CLI11 exposes an option's choices only in its type name: "TEXT:{a,b}".
std::string getOptionChoices(const CLI::Option& option) {
    const std::string typeName = option.get_type_name();
    const std::size_t braceOffset = typeName.find('{');
    return braceOffset == notFound ? ""
                                   : typeName.substr(braceOffset + 1, typeName.find('}') - braceOffset - 1);
}

std::string formatOptionNames(const CLI::Option& option) {
    const std::string name = option.get_name();
    return option.get_snames().empty() ? name : "-" + option.get_snames().front() + ", " + name;
}

} // namespace

std::string generateManPage(const CLI::App& program) {
    std::string page = std::format(".TH MATCHBENCH-CLI 1\n.SH NAME\nmatchbench\\-cli \\- {}\n.SH SYNOPSIS\n"
                                   ".B matchbench\\-cli\n.I COMMAND\n.RI [ OPTIONS ]\n.RI [ OPERANDS ]\n"
                                   ".SH DESCRIPTION\n{}\n.SH COMMANDS\n",
                                   program.get_description(), escapeRoff(program.get_footer()));
    for (const CLI::App* command : program.get_subcommands({})) {
        page += std::format(".SS {}\n{}.\n", escapeRoff(getLineAt(command->get_footer(), 0).text),
                            escapeRoff(command->get_description()));
        for (const CLI::Option* option : command->get_options()) {
            if (option == command->get_help_ptr()) {
                continue;
            }
            const std::string choices = replaceAll(getOptionChoices(*option), ",", ", ");
            page += std::format(
                ".TP\n\\fB{}\\fR{}\n{}.\n", escapeRoff(formatOptionNames(*option)),
                option->get_expected_min() > 0 ? " \\fIVALUE\\fR" : "",
                escapeRoff(option->get_description() + (choices.empty() ? "" : ". One of " + choices)));
        }
    }
    return page + ".SH SEE ALSO\n.BR matchbench (1)\n";
}

std::string generateCompletions(const CLI::App& program, std::span<const std::string> tokens) {
    std::string lines;
    for (const CLI::App* command : program.get_subcommands({})) {
        if (tokens.size() <= 1) {
            lines += command->get_name() + '\n';
        }
        if (tokens.size() <= 1 || command->get_name() != tokens.front()) {
            continue;
        }
        for (const CLI::Option* option : command->get_options()) {
            const std::string choices = getOptionChoices(*option);
            if (option->check_name(tokens[tokens.size() - 2]) && !choices.empty()) {
                return replaceAll(choices, ",", "\n") + '\n';
            }
            lines += tokens.back().starts_with('-') ? option->get_name() + '\n' : "";
        }
    }
    return lines;
}

} // namespace matchbench::cli

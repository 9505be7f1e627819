// Input for a compiler: <regex> makes it instantiate and optimise thousands of templates.
#include <regex>
#include <string>

bool is_address(const std::string &text)
{
    static const std::regex pattern(R"((\w+)@(\w+)\.(\w+))");
    return std::regex_match(text, pattern);
}

#include "base/parameters.h"

struct parameters *parameters_new(void)
{
    struct parameters *parameters = g_new(struct parameters, 1);
    *parameters = (struct parameters){g_ptr_array_new_with_free_func(g_free),
                                      g_ptr_array_new_with_free_func(g_free)};
    return parameters;
}

struct parameters *parameters_copy(const struct parameters *parameters)
{
    struct parameters *copy = parameters_new();
    for (size_t i = 0; i < parameters->names->len; i++)
        parameters_add(copy, parameters->names->pdata[i], parameters->values->pdata[i]);
    return copy;
}

void parameters_free(struct parameters *parameters)
{
    g_ptr_array_unref(parameters->names);
    g_ptr_array_unref(parameters->values);
    g_free(parameters);
}

void parameters_add(struct parameters *parameters, const char *name, const char *value)
{
    g_ptr_array_add(parameters->names, g_strdup(name));
    g_ptr_array_add(parameters->values, g_strdup(value));
}

GPtrArray *parameters_get_all(const struct parameters *parameters, const char *name)
{
    GPtrArray *values = g_ptr_array_new();
    for (size_t i = 0; i < parameters->names->len; i++)
        if (g_str_equal(parameters->names->pdata[i], name))
            g_ptr_array_add(values, parameters->values->pdata[i]);
    return values;
}

const char *parameters_get(const struct parameters *parameters, const char *name)
{
    g_autoptr(GPtrArray) values = parameters_get_all(parameters, name);
    return values->len ? values->pdata[values->len - 1] : NULL;
}

struct parameters *parameters_without(const struct parameters *parameters, const char *name)
{
    struct parameters *rest = parameters_new();
    for (size_t i = 0; i < parameters->names->len; i++)
        if (!g_str_equal(parameters->names->pdata[i], name))
            parameters_add(rest, parameters->names->pdata[i], parameters->values->pdata[i]);
    return rest;
}
